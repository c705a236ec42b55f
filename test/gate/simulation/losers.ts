// A gateway that refuses losers from memory. It hears of each opening, and reads everything else when the seed says so.
import { expect } from 'vitest';
import { Outlook } from '../../../src/checkout/admission/outlook.ts';
import type { Gate } from '../../../src/gate/gate.ts';
import { Screen } from '../../../src/ledger/commit/screen.ts';
import { saleRow } from '../../../src/ledger/sales.ts';
import { type Entry, mayOpen } from '../../../src/sale/entry.ts';
import type { Request } from '../../../src/sale/model.ts';
import type { Json } from '../../support/api.ts';
import { startTask, type Task } from './tasks.ts';
import type { World } from './world.ts';

export class Gateway {
  /** How many refusals of each kind were given, and checked. */
  readonly refused: Record<string, number> = {};
  readonly #world: World;
  readonly #outlook: Outlook;
  readonly #stores: Json;
  /** Its clock stands still, so age never excuses it. */
  readonly #now = Date.now();
  /** Redis lost these while they were pending. Nothing but a `retry` can find out what becomes of them. */
  readonly #lost = new Set<string>();
  #checking: Task | undefined;
  #gateNumber = 0;

  constructor(world: World) {
    this.#world = world;
    this.#stores = { database: world.ledger.database };
    this.#outlook = new Outlook(this.#stores, world.saleId);
  }

  hear(entry: Entry) {
    if (mayOpen(entry)) this.#outlook.noteOpening();
  }

  /** A real outlook is a second old at most, and Redis takes longer than that to come back with other data. */
  noteRedisLoss(pending: Iterable<string>) {
    for (const id of pending) this.#lost.add(id);
    this.#outlook.noteOpening();
  }

  /** Takes a check some steps further. Other moves come between its calls to the gate. */
  async look(stops: number) {
    if (!this.#checking || this.#checking.done) {
      this.#checking = await startTask(this.#world.parts.gate, async (gate: Gate) => {
        this.#stores.gate = gate;
        expect(await this.#outlook.check(this.#now, 1_000)).toBe(true);
      });
    }
    for (let left = stops; left > 0 && !this.#checking.done; left--) await this.#checking.advance();
  }

  /** Sends each request without `retry`, and holds every refusal against the stores. */
  async probe(requests: Request[]) {
    const { ledger, parts, saleId, keys } = this.#world;
    const { number } = await parts.gate.position(saleId);
    if (number < this.#gateNumber) this.noteRedisLoss([]);
    this.#gateNumber = number;
    const { revision } = (await ledger.database.read((db) => saleRow(db, saleId))) as Json;
    const refused = requests.flatMap((request) => {
      const refusal = this.#outlook.refusal({ request }, revision, this.#now);
      if (refusal === undefined || this.#lost.has(request.id)) return [];
      this.refused[refusal.refused] = (this.refused[refusal.refused] ?? 0) + 1;
      return { request, refusal };
    });
    if (refused.length === 0) return;

    const pending = await parts.redis.hkeys(keys.reservations);
    const rules = new Screen(ledger.database, { submit: async () => ({ status: 'an order' }) as Json });
    const compare = async ({ request, refusal }) => {
      const why = `${request.id} was refused from memory as ${refusal.refused}`;
      expect(pending, why).not.toContain(request.id);
      const outcome: Json = await rules.submit(saleId, { type: 'buy', admitted: false, request });
      expect(outcome.status ?? 'FAILED', why).toBe('FAILED');
      // A buyer's own orders are heard of late, and so is another line of a basket running out.
      if (outcome.refused && outcome.refused !== 'limit_reached' && request.lines.length === 1)
        expect(refusal, why).toEqual(outcome);
    };
    await Promise.all(refused.map(compare));
  }
}
