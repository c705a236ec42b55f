import { bulkhead } from 'cockatiel';
import type { Gate, Inspection } from '../../gate/gate.ts';
import type { GateSync } from '../../gate/sync.ts';
import { loadCounters } from '../../ledger/commit/load.ts';
import { saleRow } from '../../ledger/sales.ts';
import { BusyError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { compareGate } from './compare-gate.ts';
import { type Finding, recount } from './recount.ts';
import { recountLine } from './recount-line.ts';

const MAX_WAITING = 32;
/** How many of the gate's holdings, results and reservations are compared. */
const SAMPLE = { audit: 1_000, spotCheck: 100 };

export interface Report {
  ok: boolean;
  /** Reservations that the ledger has not yet answered. */
  pending: number;
  findings: Finding[];
}

type OnWrongGate = (saleId: string, findings: Finding[]) => void;

/** Checks a sale against the promises. It is right under live traffic, and takes no lock. */
export class Auditor {
  readonly #database: Database;
  readonly #gate: Gate | undefined;
  readonly #onWrongGate: OnWrongGate | undefined;
  // One at a time, so that audits cannot use up the connections that buyers read through.
  readonly #turns = bulkhead(1, MAX_WAITING);

  constructor(database: Database, gate: Gate | undefined, onWrongGate?: OnWrongGate) {
    this.#onWrongGate = onWrongGate;
    this.#database = database;
    this.#gate = gate;
  }

  async audit(saleId: string): Promise<Report | undefined> {
    if (this.#turns.queueSlots === 0) throw new BusyError('too many audits are waiting');
    return this.#turns.execute(() => this.#audit(saleId));
  }

  /** Compares the gate alone, which is cheap enough to do all the time. */
  async spotCheck(saleId: string): Promise<void> {
    await this.#check(saleId, await this.#gate?.inspect(saleId, SAMPLE.spotCheck), false);
  }

  async #audit(saleId: string): Promise<Report | undefined> {
    const gate = await this.#gate?.inspect(saleId, SAMPLE.audit).catch(() => undefined);
    const findings = await this.#check(saleId, gate, true);
    if (findings === undefined) return undefined;
    if (this.#gate && !gate) {
      findings.push({ code: 'gate_unreachable', detail: 'Redis did not answer, so the gate was not compared' });
    }
    return { ok: findings.length === 0, pending: gate?.reservations.size ?? 0, findings };
  }

  // The gate was read first, so the snapshot holds every entry that it has seen.
  #check(saleId: string, gate: Inspection | undefined, whole: boolean): Promise<Finding[] | undefined> {
    return this.#database.snapshot(async (db) => {
      const scope = { db, dialect: this.#database.dialect, saleId };
      const sale = await saleRow(db, saleId);
      if (sale === undefined) return undefined;
      const items = await loadCounters(scope, 'all');
      const inLedger = whole
        ? [...(await recount(scope, sale, items)), ...(await recountLine(scope, sale, items))]
        : [];
      // An archived sale's gate is on its way out, and the holdings that it would be compared with are gone.
      const atGate = gate && sale.archive_entry === 0 ? await compareGate(scope, sale, items, gate) : [];
      // Sync mends a gate on another history by itself.
      if (atGate.some((finding) => finding.code === 'gate_mismatch')) this.#onWrongGate?.(saleId, atGate);
      return [...inLedger, ...atGate];
    });
  }
}

export interface AuditorNeeds {
  database: Database;
  gate: Gate | undefined;
  sync: GateSync | undefined;
  log: Log;
  metrics: Metrics;
}

/** An auditor that rebuilds any gate which it finds to be wrong. */
export function createAuditor({ database, gate, sync, log, metrics }: AuditorNeeds): Auditor {
  return new Auditor(database, gate, (saleId, findings) => {
    log.error({ saleId, findings }, 'a gate is wrong, and is being rebuilt');
    metrics.repairs.add('gate_rebuild');
    sync?.rebuild(saleId).catch((err: unknown) => log.warn({ saleId, err }, 'a gate could not be rebuilt'));
  });
}
