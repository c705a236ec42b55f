import { createHash } from 'node:crypto';
import { expect } from 'vitest';
import { Admission } from '../../../src/checkout/admission/admission.ts';
import { InProcess } from '../../../src/checkout/admission/in-process.ts';
import { PurchaseRates } from '../../../src/checkout/admission/rates.ts';
import { DEFAULT_SETTINGS } from '../../../src/features/settings/schemas.ts';
import { GateSync } from '../../../src/gate/sync.ts';
import { Screen } from '../../../src/ledger/commit/screen.ts';
import { NotSentError } from '../../../src/platform/errors.ts';
import type { Command } from '../../../src/sale/commands.ts';
import { decide } from '../../../src/sale/decide.ts';
import type { Entry } from '../../../src/sale/entry.ts';
import type { Request } from '../../../src/sale/model.ts';
import { type Json, uniqueId } from '../../support/api.ts';
import { FREE_FLOW, type useGate } from '../../support/gates.ts';
import type { Ledger } from '../../support/ledgers.ts';
import { defineOf } from '../../support/model.ts';
import { Gateway } from './losers.ts';
import { startTask, type Task } from './tasks.ts';

export const SKUS = ['x', 'y', 'z'];
/** `x` has only its own stock, `z` has only the pool, and `y` has both. */
export const STOCKS_OF = { x: ['x'], y: ['y', 'pool'], z: ['pool'] };
export const LIMIT = 3;

/** One sale, and all that is under way in it. Every choice comes from the seed, and one thing runs at a time. */
export class World {
  readonly saleId = uniqueId('sale');
  readonly ledger: Ledger;
  readonly parts: ReturnType<typeof useGate>;
  /** The ledger's clock, which the simulation moves. */
  now = Date.now();
  stock: Record<string, number> = { x: 6, y: 4, pool: 7 };
  /** `y` is in a slot, which edits end and reopen. */
  slotOpen = true;
  readonly requests: Request[] = [];
  /** The gate said `PROCESSING`, and Redis has lost nothing since. */
  readonly promised = new Set<string>();
  /** Whether each request that was answered with a result or a final refusal got an order. */
  readonly told = new Map<string, boolean>();
  readonly entries: Entry[] = [];
  tasks: Task[] = [];
  /** Work that was begun earlier and may arrive at any time, any number of times. */
  readonly late: Command[][] = [];
  readonly snapshots: [key: string, dump: Buffer | null][][] = [];
  readonly gateway: Gateway;
  readonly #seed: number;
  #draws = 0;
  #ids = 0;

  constructor(seed: number, ledger: Ledger, parts: ReturnType<typeof useGate>) {
    this.#seed = seed;
    this.ledger = ledger;
    this.parts = parts;
    this.gateway = new Gateway(this);
  }

  below(bound: number) {
    return (
      createHash('sha256')
        .update(`${this.#seed} ${this.#draws++}`)
        .digest()
        .readUInt32BE() % bound
    );
  }

  pick<T>(list: readonly T[]): T | undefined {
    return list[this.below(list.length || 1)];
  }

  /** Ids sort in the order of their making, and differ from those of another run in the same ledger. */
  newId() {
    return this.saleId.slice(-12) + String(this.#ids++).padStart(20, '0');
  }

  get keys() {
    return this.parts.keys.sale(this.saleId);
  }

  definition(stock = this.stock, slotOpen = this.slotOpen) {
    const terms = { limitPerBuyer: LIMIT, waitlist: true, paymentWindowSeconds: 30, paymentGraceSeconds: 0 };
    const baskets = { linesPerOrder: SKUS.length, limitBy: ['phone'] };
    const items = SKUS.map((sku) => ({
      sku,
      stock: stock[sku],
      slot: sku === 'y' ? 'round' : undefined,
      pools: STOCKS_OF[sku].includes('pool') ? ['pool'] : undefined,
    }));
    const slots = [{ id: 'round', startsAt: 0, endsAt: slotOpen ? Date.UTC(9999) : 1 }];
    return defineOf(this.saleId, { ...terms, ...baskets, slots }, items, [{ id: 'pool', stock: stock.pool }]);
  }

  /** Commits, and begins to tell the gate, as the committer does. */
  async commit(commands: Command[]): Promise<Json[]> {
    const { outcomes, entry } = await this.ledger.commit(this.saleId, commands, (state, batch) =>
      decide(state, batch, this.now),
    );
    if (entry) {
      if (!this.slotOpen && !commands.some((command) => command.admitted)) {
        const made = entry.events.filter(
          ({ type, result }) => type === 'order.created' && result.lines.some(({ sku }) => sku === 'y'),
        );
        expect(made, "orders after the slot's end").toEqual([]);
      }
      this.entries.push(entry);
      this.gateway.hear(entry);
      await this.begin((sync) => sync.publish(entry));
    }
    return outcomes;
  }

  /** A new gateway's admission, which can reach the gate or cannot. */
  admission(reachable: boolean) {
    const { gate } = this.parts;
    const { database } = this.ledger;
    const byGate = {
      admit: async (saleId, checked) => {
        if (!reachable) throw new NotSentError('Redis is not connected');
        return (await gate.admit([{ saleId, checked }], FREE_FLOW))[0];
      },
      lookUp: async (saleId, id) => (reachable ? (await gate.lookup(saleId, [id]))[0] : 'unreachable'),
    };
    const direct = new InProcess({
      database,
      committer: new Screen(database, { submit: async (_saleId, command) => (await this.commit([command]))[0] }),
      rates: new PurchaseRates({ current: DEFAULT_SETTINGS }),
      clock: { now: () => this.now },
      metrics: { timeToOrder: { observe() {} } },
    });
    return new Admission(byGate, direct, { refusal() {}, noteAnswer() {} });
  }

  /** Each task has a GateSync of its own, as if it ran in another process. */
  async begin(work: (sync: GateSync) => Promise<unknown>) {
    const task = await startTask(this.parts.gate, (gate) => work(new GateSync(gate, this.ledger.database, () => 0)));
    if (!task.done) this.tasks.push(task);
  }

  async finishTasks() {
    for (const task of this.tasks.splice(0)) while (!task.done) await task.advance();
  }

  /** Orders and failures, straight from their table. */
  async rows() {
    const rows = await this.ledger.database.read((db) =>
      db.selectFrom('spillway_orders').selectAll().where('sale_id', '=', this.saleId).orderBy('id').execute(),
    );
    return rows.map((row) => {
      const only = [row.sku, row.quantity, row.unit_price, row.refunded_quantity, row.written_off];
      const lines = (row.basket === null ? [only] : JSON.parse(row.basket)).map(
        ([sku, quantity, , refunded = 0, writtenOff = 0]) => ({ sku, quantity, refunded, writtenOff }),
      );
      return { ...row, lines };
    });
  }
}
