import { bulkhead } from 'cockatiel';
import type { Gate, Inspection } from '../gate/gate.ts';
import type { Database } from '../ledger/database.ts';
import { loadItems } from '../ledger/load.ts';
import { type Finding, recount } from '../ledger/recount.ts';
import { recountLine } from '../ledger/recount-line.ts';
import { saleRow } from '../ledger/sales.ts';
import { BusyError } from '../support/errors.ts';
import { compareGate } from './audit-gate.ts';

const MAX_WAITING = 32;

export interface Report {
  ok: boolean;
  /** Reservations that the ledger has not yet answered. */
  pending: number;
  findings: Finding[];
}

/** Checks a sale against the promises. It is right under live traffic, and takes no lock. */
export class Auditor {
  readonly #database: Database;
  readonly #gate: Gate | undefined;
  // One at a time, so that audits cannot use up the connections that buyers read through.
  readonly #turns = bulkhead(1, MAX_WAITING);

  constructor(database: Database, gate: Gate | undefined) {
    this.#database = database;
    this.#gate = gate;
  }

  async audit(saleId: string): Promise<Report | undefined> {
    if (this.#turns.queueSlots === 0) throw new BusyError('too many audits are waiting');
    return this.#turns.execute(() => this.#audit(saleId));
  }

  async #audit(saleId: string): Promise<Report | undefined> {
    const findings: Finding[] = [];
    // The gate first, so that the snapshot holds every entry that the gate has seen.
    const gate: Inspection | undefined = await this.#gate?.inspect(saleId).catch(() => {
      findings.push({ code: 'gate_unreachable', detail: 'Redis did not answer, so the gate was not compared' });
      return undefined;
    });
    return this.#database.snapshot(async (db) => {
      const scope = { db, dialect: this.#database.dialect, saleId };
      const sale = await saleRow(db, saleId);
      if (sale === undefined) return undefined;
      const items = await loadItems(scope, 'all');
      findings.push(...(await recount(scope, sale, items)));
      findings.push(...(await recountLine(scope, sale, items)));
      if (gate) findings.push(...(await compareGate(scope, sale, items, gate)));
      return { ok: findings.length === 0, pending: gate?.reservations.size ?? 0, findings };
    });
  }
}
