// The gate and the rules overlap. This one table holds them to the same answers, in the same order.
import { describe, expect, it } from 'vitest';
import { replay } from '../../src/sale/buy.ts';
import { personNamed } from '../../src/sale/holders.ts';
import { FREE_FLOW, useGate } from '../support/gates.ts';
import { useLedger } from '../support/ledgers.ts';
import { HOUR, linesOf, requestOf } from '../support/model.ts';
import { describeWith } from '../support/shared.ts';

const NOW = Date.now();
const ENDED = { endsAt: Date.now() - HOUR / 2 };
const LATER = { startsAt: Date.now() + HOUR };
const DRAW = { mode: 'draw', drawAt: Date.now() + 1.5 * HOUR };
const slot = (id, fromHours, toHours) => ({ id, startsAt: NOW + fromHours * HOUR, endsAt: NOW + toHours * HOUR });
const ROUNDS = { slots: [slot('past', -0.5, -0.25), slot(' 10:00 场', -0.5, 1), slot('__proto__', 1, 2)] };
const ROUND_ITEMS = ROUNDS.slots.map(({ id }, index) => ({ sku: ['past', 'x', 'next'][index], slot: id }));
const WON = 'won';
const limit = (allowance, kind = 'sale') => ({ refused: 'limit_reached', allowance, limit: kind });
const soldOut = (available) => ({ refused: 'sold_out', available });
const no = (refused) => ({ refused });
const ID = 'a'.repeat(32);
const basket = (units, more = {}) => ({ lines: linesOf(units), ...more });
const at = (sku, refusal) => ({ ...refusal, sku });
const person = (...letters) => ({ persons: letters.map((letter) => personNamed(letter.repeat(43))) });

/** Each step is a buyer, the request's other fields, and the answer. */
const CASES = [
  {
    name: 'the last unit',
    items: [{ stock: 1 }],
    steps: [
      ['a', {}, WON],
      ['b', {}, soldOut(0)],
    ],
  },
  {
    name: 'more than is left',
    terms: { limitPerBuyer: 3 },
    items: [{ stock: 2 }],
    steps: [
      ['a', { quantity: 3 }, soldOut(2)],
      ['b', { quantity: 2 }, WON],
    ],
  },
  {
    name: 'the limit before the stock',
    items: [{ stock: 1 }],
    steps: [
      ['a', {}, WON],
      ['a', {}, limit(0)],
    ],
  },
  {
    name: 'a limit across items',
    terms: { limitPerBuyer: 3 },
    items: [{}, { sku: 'y' }],
    steps: [
      ['a', { quantity: 2 }, WON],
      ['a', { sku: 'y', quantity: 2 }, limit(1)],
      ['a', { sku: 'y' }, WON],
    ],
  },
  {
    name: "an item's own limit",
    terms: { limitPerBuyer: 5 },
    items: [{ limitPerBuyer: 2 }, { sku: 'y' }],
    steps: [
      ['a', {}, WON],
      ['a', { quantity: 2 }, limit(1, 'item')],
      ['a', { sku: 'y', quantity: 3 }, WON],
      ['a', { quantity: 2 }, limit(1, 'sale')],
      ['a', { sku: 'y' }, WON],
    ],
  },
  {
    name: 'SKUs that look like numbers or like code',
    terms: { limitPerBuyer: 9 },
    items: ['1', '01', '__proto__', '张/"伟"'].map((sku) => ({ sku, limitPerBuyer: 1 })),
    steps: ['1', '01', '__proto__', '张/"伟"'].flatMap((sku) => [
      ['a', { sku }, WON],
      ['a', { sku }, limit(0, 'item')],
    ]),
  },
  {
    name: 'a copy before anything else',
    items: [{ stock: 1 }],
    steps: [
      ['a', { id: ID }, WON],
      ['a', { id: ID, veto: 'token_expired' }, WON],
      ['a', { id: ID, quantity: 2 }, no('token_reused')],
    ],
  },
  {
    name: 'a draft before a veto',
    terms: { visibility: 'draft' },
    steps: [['a', { veto: 'paused' }, no('unknown_sale')]],
  },
  { name: 'a veto before the item', steps: [['a', { sku: 'z', veto: 'token_expired' }, no('token_expired')]] },
  { name: 'the item before the end', terms: ENDED, steps: [['a', { sku: 'z' }, no('unknown_item')]] },
  { name: 'the end before the pause', terms: ENDED, paused: true, steps: [['a', {}, no('ended')]] },
  { name: 'the pause before the start', terms: LATER, paused: true, steps: [['a', {}, no('paused')]] },
  {
    name: 'a presale',
    terms: { ...LATER, presale: { claim: 'member', startsAt: 0 } },
    steps: [
      ['a', {}, no('not_started')],
      ['b', { early: true }, WON],
      ['b', { early: true }, limit(0)],
    ],
  },
  {
    name: 'a presale that has not begun',
    terms: { ...LATER, presale: { claim: 'member', startsAt: Date.now() + HOUR / 2 } },
    steps: [['a', { early: true }, no('not_started')]],
  },
  {
    name: 'slots under one limit, and each slot before the limit',
    terms: ROUNDS,
    items: [...ROUND_ITEMS, { sku: 'always' }],
    steps: [
      ['a', {}, WON],
      ['a', { sku: 'past' }, no('ended')],
      ['a', { sku: 'next' }, no('not_started')],
      ['b', { sku: 'always' }, WON],
    ],
  },
  {
    name: "a slot's end before the pause, and the pause before its start",
    terms: ROUNDS,
    items: ROUND_ITEMS,
    paused: true,
    steps: [
      ['a', { sku: 'past' }, no('ended')],
      ['a', { sku: 'next' }, no('paused')],
    ],
  },
  {
    name: "the sale's end within a slot",
    terms: { ...ROUNDS, ...ENDED },
    items: ROUND_ITEMS,
    steps: [['a', {}, no('ended')]],
  },
  {
    name: 'a presale, which opens only the slots that start with the sale',
    terms: {
      startsAt: NOW + HOUR,
      presale: { claim: 'member', startsAt: 0 },
      slots: [slot('1', 1, 2), slot('2', 1.5, 2)],
    },
    items: [{ slot: '1' }, { sku: 'y', slot: '2' }],
    steps: [
      ['a', {}, no('not_started')],
      ['a', { sku: 'y', early: true }, no('not_started')],
      ['a', { early: true }, WON],
    ],
  },
  { name: 'the start before the draw', terms: { ...DRAW, ...LATER }, steps: [['a', {}, no('not_started')]] },
  { name: 'the pause before the draw', terms: DRAW, paused: true, steps: [['a', {}, no('paused')]] },
  { name: 'the draw before the limit', terms: DRAW, steps: [['a', { quantity: 2 }, no('draw_only')]] },
  { name: 'the start before the limit', terms: LATER, steps: [['a', { quantity: 2 }, no('not_started')]] },
  {
    name: 'all of a basket or none',
    terms: { limitPerBuyer: 9 },
    items: [{ stock: 3 }, { sku: 'y', stock: 1 }],
    steps: [
      ['a', basket({ x: 1, z: 1 }), at('z', no('unknown_item'))],
      ['a', basket({ x: 3, y: 2 }), at('y', soldOut(1))],
      ['a', basket({ x: 2, y: 1 }, { id: ID }), WON],
      ['a', basket({ y: 1, x: 2 }, { id: ID }), WON],
      ['a', basket({ x: 2 }, { id: ID }), no('token_reused')],
      ['b', basket({ x: 1, y: 1 }), at('y', soldOut(0))],
      ['b', {}, WON],
    ],
  },
  {
    name: 'the limits of a basket',
    terms: { limitPerBuyer: 4 },
    items: [{}, { sku: 'y', limitPerBuyer: 1 }],
    steps: [
      ['a', basket({ x: 1, y: 2 }), at('y', limit(1, 'item'))],
      ['a', basket({ y: 1, x: 4 }), at('x', limit(4))],
      ['a', basket({ y: 1, x: 1 }), WON],
      ['a', basket({ x: 1, y: 1 }), at('y', limit(0, 'item'))],
      ['a', { quantity: 3 }, limit(2)],
    ],
  },
  {
    name: 'pools, one of them named like a SKU',
    terms: { limitPerBuyer: 9 },
    pools: [
      { id: 'x', stock: 4 },
      { id: '周六 1', stock: 1 },
    ],
    items: [
      { stock: undefined, pools: ['x'] },
      { sku: 'y', stock: 2, pools: ['x'] },
      { sku: 'z', pools: ['x', '周六 1'] },
    ],
    steps: [
      ['a', { sku: 'y', quantity: 3 }, soldOut(2)],
      ['a', basket({ x: 3, y: 2 }), at('y', soldOut(1))],
      ['a', basket({ x: 1, z: 1 }), WON],
      ['b', { sku: 'z' }, soldOut(0)],
      ['b', { quantity: 3 }, soldOut(2)],
      ['b', basket({ x: 1, y: 1 }), WON],
      ['c', { sku: 'y' }, soldOut(0)],
    ],
  },
  {
    name: 'an add-on before the limit',
    terms: { limitPerBuyer: 2 },
    items: [{}, { sku: 'y' }, { sku: 'z' }, { sku: 'extra', requires: ['x', 'y'] }],
    steps: [
      ['a', { sku: 'extra', quantity: 3 }, at('extra', no('requires_item'))],
      ['a', basket({ z: 1, extra: 1 }), at('extra', no('requires_item'))],
      ['a', basket({ extra: 1, y: 1 }), WON],
    ],
  },
  {
    name: 'a basket across slots',
    terms: { ...ROUNDS, limitPerBuyer: 2 },
    items: ROUND_ITEMS,
    steps: [
      ['a', basket({ x: 1, next: 1 }), at('next', no('not_started'))],
      ['a', basket({ x: 1, past: 1 }), at('past', no('ended'))],
    ],
  },
  {
    name: 'the limits of each person',
    terms: { limitPerBuyer: 3, limitBy: ['phone', 'card'] },
    items: [{}, { sku: 'y', limitPerBuyer: 1 }],
    steps: [
      ['a', person('p'), no('busy')],
      ['a', basket({ x: 1, y: 1 }, person('p', 'c')), WON],
      ['a', { quantity: 2, ...person('p', 'c') }, limit(1)],
      ['b', { sku: 'y', ...person('q', 'c') }, limit(0, 'person')],
      ['b', basket({ x: 2, y: 1 }, person('p', 'd')), at('x', limit(1, 'person'))],
      ['b', person('p', 'd'), WON],
      ['a', { quantity: 2, ...person('p', 'c') }, limit(0, 'person')],
      ['c', { quantity: 3, ...person('q', 'e') }, WON],
    ],
  },
  {
    name: "a basket's slot, then its add-on, then its person, then its pool",
    terms: { ...ROUNDS, limitPerBuyer: 3, limitBy: ['phone'] },
    pools: [{ id: 'hall', stock: 4 }],
    items: [
      ...ROUND_ITEMS.map((item) => ({ ...item, pools: ['hall'] })),
      { sku: 'y', pools: ['hall'], requires: ['x'] },
    ],
    steps: [
      ['a', basket({ x: 2, y: 1 }, person('p')), WON],
      ['b', basket({ y: 1, next: 1 }, person('p')), at('next', no('not_started'))],
      ['b', basket({ y: 2 }, person('p')), at('y', no('requires_item'))],
      ['b', basket({ x: 1, y: 1 }, person('p')), at('x', limit(0, 'person'))],
      ['b', basket({ x: 1, y: 1 }, person('q')), at('y', soldOut(0))],
      ['b', person('q'), WON],
    ],
  },
];

function attemptsOf(steps) {
  const id = requestOf('').id;
  return steps.map(([buyer, { veto, early, ...fields }]) => ({
    request: requestOf(buyer, fields.id ? { ...fields, id } : fields),
    veto,
    early,
  }));
}

const answer = (outcome) => (outcome.refused ? outcome : WON);

function table(ledger, name, judge) {
  it.for(CASES)(`${name}: $name`, async ({ terms, items, pools, paused = false, steps }) => {
    const saleId = await ledger.createSale(terms, items, pools);
    await ledger.run(saleId, { type: 'switch', paused });
    expect((await judge(saleId, attemptsOf(steps))).map(answer)).toEqual(steps.map((step) => step[2]));
  });
}

describe('the rules', () => {
  const ledger = useLedger('sqlite');
  table(ledger, 'in one batch', async (saleId, attempts) => {
    const commands = attempts.map((attempt) => ({ type: 'buy', admitted: false, ...attempt }));
    return (await ledger.commit(saleId, commands)).outcomes;
  });
});

describeWith(['redis'], 'the gate', () => {
  const ledger = useLedger('sqlite');
  const parts = useGate(ledger);
  const admit = async (saleId, attempts) =>
    (
      await parts.gate.admit(
        attempts.map((checked) => ({ saleId, checked })),
        FREE_FLOW,
      )
    ).map((verdict, index) => {
      expect(verdict).not.toBe('direct');
      return verdict.status ? replay(verdict, attempts[index].request) : verdict;
    });

  table(ledger, 'in one batch', (saleId, attempts) => parts.sync.sync(saleId).then(() => admit(saleId, attempts)));

  for (const settled of [false, true]) {
    table(
      ledger,
      settled ? 'one by one, each committed' : 'one by one, each only reserved',
      async (saleId, attempts) => {
        const verdicts = [];
        for (const attempt of attempts) {
          await parts.sync.sync(saleId);
          const [verdict] = await admit(saleId, [attempt]);
          if (settled && verdict === 'admitted') await parts.settle(saleId, attempt.request);
          verdicts.push(verdict);
        }
        return verdicts;
      },
    );
  }
});
