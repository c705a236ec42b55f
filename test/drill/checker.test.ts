// @module-tag slow
// A checker that found nothing would pass every drill. These tests give it something to find.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { check } from '../../drill/checker/check.ts';
import type { Breach, Evidence, OrderRow, Said } from '../../drill/checker/evidence.ts';
import { compareGate } from '../../drill/checker/read.ts';
import { runDrill } from '../../drill/drill.ts';
import type { Fault } from '../../drill/faults/fault.ts';
import { planOf } from '../../drill/plan.ts';
import { openStage, type Stage } from '../../drill/stage/stage.ts';
import { until } from '../../drill/until.ts';
import { describeWith } from '../support/shared.ts';

/** A drill has deadlines of its own, whose errors say what it was waiting for. */
const TIMEOUT_MS = 400_000;
const PLAN = { ...planOf(1, 'scheduler-killed'), openSeconds: 1 };

const inWords = (breaches: Breach[]) => breaches.map(({ promise, detail }) => `${promise}: ${detail}`);

/** The engine sells ten units of an item, of which the checker knows that there are two. */
const tooMuchStock: Fault = {
  target: 'sale',
  harms: [],
  async strike({ stage, saleId, terms, traffic }) {
    const items = terms.items.map((item) => (item.sku === 'rare' ? { ...item, stock: 10 } : item));
    const pools = terms.pools.map((pool) => ({ ...pool, stock: 100 }));
    await stage.operate('PUT', `/admin/sales/${saleId}`, { ...terms, items, pools });
    let round = 0;
    const lasting = `select 1 from spillway_orders
      where sale_id = $1 and sku = 'rare' and buyer_id like '%-extra%' and status = 'UNPAID'`;
    await until('three more units to be sold', async () => {
      await traffic.send(`extra${round++}`, Array(3).fill([{ sku: 'rare', quantity: 1 }]));
      return (await stage.ledger.query(lasting, saleId)).length >= 3;
    });
    return () => {};
  },
};

/** A real reservation is still in the gate after its request has ended, and no scheduler runs that would repair it. */
const reservationKept: Fault = {
  target: 'redis',
  harms: [],
  async strike({ stage, saleId, traffic }) {
    const { client } = stage.stack;
    const { reservations } = stage.keys.sale(saleId);
    const thaw = stage.worker.freeze();
    let kept: string[] | undefined;
    await until('a reservation', async () => {
      [kept] = Object.entries(await client.hgetall(reservations));
      return kept;
    }).finally(thaw);

    return async () => {
      await traffic.stop();
      const unsettled = `select 1 from spillway_orders where sale_id = $1 and status = 'UNPAID'
        union all select 1 from spillway_items where sale_id = $1 and kept + recalled > 0`;
      await until('the sale to come to rest', async () => {
        const changing = await stage.ledger.query(unsettled, saleId);
        return changing.length === 0 && (await compareGate(stage, saleId)).length === 0;
      });
      await stage.scheduler.kill();
      await client.hset(reservations, ...(kept as string[]));
    };
  },
};

describeWith(['redis', 'postgres'], "the drill's checker", () => {
  describe('finds, in a running deployment,', { timeout: TIMEOUT_MS }, () => {
    async function breachesUnder(fault: Fault, agreeWithinMs?: number) {
      const stage = await openStage('redis');
      onTestFinished(stage.close);
      return inWords((await runDrill(stage, PLAN, { faults: [fault], agreeWithinMs })).breaches);
    }

    test('an item that is oversold', async () => {
      expect(await breachesUnder(tooMuchStock)).toContainEqual(expect.stringMatching(/^never oversold: orders held/));
    });

    test('a reservation that is never released', async () => {
      expect(await breachesUnder(reservationKept, 0)).toContainEqual(
        expect.stringMatching(/^never undersold: the gate keeps 1 reservations/),
      );
    });
  });

  describe('finds, in a real record that was altered,', () => {
    let stage: Stage | undefined;
    let sound: Evidence;
    beforeAll(async () => {
      stage = await openStage('redis');
      sound = (await runDrill(stage, PLAN, { faults: [] })).evidence;
      expect(check(sound)).toEqual([]);
    }, TIMEOUT_MS);
    afterAll(() => stage?.close());

    const success = ({ answers }: Evidence) => answers.findLast(({ reply }) => reply.status === 'SUCCESS') as Said;
    const rowOf = (record: Evidence) => record.orders.find(({ id }) => id === success(record).id) as OrderRow;
    const say = (record: Evidence, change: Partial<Said>) => record.answers.push({ ...success(record), ...change });

    const wanting = (record: Evidence, sku: string, quantity = 1) => {
      const selection = [{ sku, quantity }];
      for (const answer of record.answers) if (answer.id === success(record).id) answer.selection = selection;
      return Object.assign(rowOf(record), { lines: selection });
    };

    const lose = (record: Evidence, closed?: { from: number; to: number }) =>
      Object.assign(record, {
        harms: ['ledger lost'],
        quarantine: 'lifted',
        restored: { ids: [], at: Infinity, closed },
      });

    test('nothing, if lost commits began a quarantine and every order is back', () => {
      expect(check(lose(structuredClone(sound)))).toEqual([]);
    });

    test.each<[string, string, (record: Evidence) => unknown]>([
      [
        'a resent request that was taken for a new one',
        'once: no request of',
        (record) => record.orders.push({ ...rowOf(record), id: 'second' }),
      ],
      ['SUCCESS without its row', 'no false answer', (record) => Object.assign(rowOf(record), { id: 'other' })],
      [
        'a winner who is told "sold out"',
        'no false answer',
        (record) => say(record, { step: 'buy', status: 409, reply: { code: 'sold_out' } }),
      ],
      [
        'a refused resend whose lost first attempt became an order',
        'no false answer: late was refused',
        (record) => {
          say(record, { step: 'buy', id: 'late', status: 0, reply: {} });
          say(record, { step: 'buy', id: 'late', status: 409, reply: { code: 'sold_out' } });
          record.orders.push({ ...rowOf(record), id: 'late', created_at: Date.now() });
        },
      ],
      [
        'a request left PROCESSING',
        'every request ends',
        (record) => say(record, { step: 'buy', id: 'other', status: 202, reply: { status: 'PROCESSING' } }),
      ],
      [
        'a request that was forgotten for no reason',
        'every request ends',
        (record) => say(record, { step: 'poll', status: 404, reply: { code: 'unknown_request' } }),
      ],
      ['a unit that stayed unsold', 'never undersold', (record) => Object.assign(rowOf(record), { status: 'EXPIRED' })],
      [
        'a basket that was split',
        'once: no request of',
        (record) => record.orders.find(({ lines }) => lines.length > 1)?.lines.pop(),
      ],
      [
        'a pool that is oversold, though each of its items has stock',
        'never oversold: orders held .* in the pool waves',
        (record) => wanting(record, 'regular', 17),
      ],
      [
        'a person who is over the limit, though each account is within it',
        'once: shared went over the limit',
        ({ phones }) => Object.keys(phones).map((buyerId) => Object.assign(phones, { [buyerId]: 'shared' })),
      ],
      [
        'an order that counts against no person',
        "once: the orders of .* are not one person's",
        (record) => Object.assign(rowOf(record), { persons: null }),
      ],
      [
        'an order before its slot',
        'never oversold: .* outside its slot',
        (record) => Object.assign(wanting(record, 'regular'), { created_at: 0 }),
      ],
      [
        'an order after its slot',
        'never oversold: .* outside its slot',
        (record) => {
          wanting(record, 'early');
          for (const answer of record.answers) answer.sentAt += 1_000;
        },
      ],
      [
        'an item that is refused as ended while it is on sale',
        'no false answer: other was refused as ended',
        (record) => say(record, { step: 'buy', id: 'other', status: 409, reply: { code: 'ended' } }),
      ],
      [
        'an order that was reduced though nobody asked',
        'once: .* lacks a part',
        (record) => Object.assign(rowOf(record), { detail: { asked: [{ sku: 'ample', quantity: 9 }] } }),
      ],
      [
        'a refund that was recorded twice',
        'once: .* has 2 refunds',
        (record) => Object.assign(rowOf(record).lines[0], { refunded: 2 }),
      ],
      ['a dead letter', 'stays up: other became', (record) => record.deadLetters.push('other')],
      [
        'a quarantine with no loss',
        'stays up: a quarantine',
        (record) => Object.assign(record, { quarantine: 'lifted' }),
      ],
      [
        'a loss with no quarantine',
        'never oversold: lost commits',
        (record) => Object.assign(lose(record), { quarantine: 'none' }),
      ],
      [
        'a quarantine that came back',
        'stays up: the ledger is still',
        (record) => Object.assign(lose(record), { quarantine: 'active' }),
      ],
      [
        'a lost order whose unit went to someone else',
        'never oversold: sold twice',
        (record) => Object.assign(rowOf(lose(record)), { id: 'other' }),
      ],
      [
        'a lost payment',
        'never oversold: sold twice',
        (record) => say(lose(record), { step: 'pay', reply: { ...success(record).reply.order, status: 'PAID' } }),
      ],
      [
        'a sale during the quarantine',
        'never oversold: .* during the quarantine',
        (record) => lose(record, { from: 0, to: Date.now() }),
      ],
      ['an internal error', 'stays up', (record) => say(record, { status: 500, reply: {} })],
      ['a call that a live gateway did not answer', 'stays up', (record) => say(record, { status: 0, reply: {} })],
    ])('%s', (_what, breach, alter) => {
      const record = structuredClone(sound);
      alter(record);
      expect(inWords(check(record))).toContainEqual(expect.stringMatching(`^${breach}`));
    });
  });
});
