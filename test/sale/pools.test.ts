// Random games over overlapping pools, judged by what must be true whenever the line has come to rest.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decide } from '../../src/sale/decide.ts';
import { buyOf, defineOf, linesOf, newId } from '../support/model.ts';

const POOLS_OF = { a: ['p'], b: ['p'], c: ['p', 'q'], d: ['q'] };
const SKUS = Object.keys(POOLS_OF);
const index = fc.nat(30);
const quantity = fc.constantFrom(1, 1, 2);
const skus = fc.shuffledSubarray(SKUS, { minLength: 1, maxLength: 2 });
const move = fc.record({
  type: fc.constantFrom('buy', 'buy', 'join', 'join', 'join', 'cancel', 'cancel', 'restock', 'leave', 'step', 'step'),
  index,
  quantity,
  skus,
});

/** Returns how many places were served. */
function play(moves) {
  const state = { sale: undefined, counters: new Map(), holdings: new Map(), results: new Map(), places: new Map() };
  const stock = { b: 1, c: 2, d: 1, p: 3, q: 2 };
  const waiting = () => [...state.places.values()].filter(({ turn }) => turn).sort((x, y) => x.turn - y.turn);
  const run = (command) => {
    // One place at a time, so that units return in the middle of a pass.
    const places = waiting()
      .filter(({ turn }) => turn > state.line.cursor)
      .slice(0, 1);
    state.stretch = { places, upTo: places[0]?.turn ?? state.line?.lastTurn };
    const { outcomes, changes } = decide(state, [command], Date.now());
    state.sale = changes.sale ?? state.sale;
    state.line = changes.line ?? state.line;
    for (const part of ['counters', 'holdings', 'results', 'places']) {
      for (const [key, value] of changes[part]) state[part].set(key, value);
    }
    for (const { available, kept, recalled } of state.counters.values()) {
      if (Math.min(kept, recalled, available - kept - recalled) < 0) throw new Error('a counter is overdrawn');
    }
    return outcomes[0];
  };
  const define = () => {
    const items = SKUS.map((sku) => ({ sku, stock: stock[sku], pools: POOLS_OF[sku] }));
    return defineOf(
      'sale',
      { waitlist: true, limitPerBuyer: 99 },
      items,
      ['p', 'q'].map((id) => ({ id, stock: stock[id] })),
    );
  };
  const serve = () => run({ type: 'serve', atGate: 'no gate' });

  run(define());
  for (const [n, { type, index, quantity, skus }] of moves.entries()) {
    const pick = (list) => list[index % list.length];
    if (type === 'buy') run(buyOf(`b${n}`, { lines: linesOf(Object.fromEntries(skus.map((sku) => [sku, quantity]))) }));
    if (type === 'join') run({ type, placeRequest: { id: newId(), buyerId: `b${n}`, skus, quantity } });
    if (type === 'cancel') run({ type, orderId: pick([...state.results.keys()]), actor: 'admin' });
    if (type === 'leave') run({ type, buyerId: pick(waiting())?.buyerId });
    if (type === 'step') serve();
    if (type === 'restock') {
      stock[pick(Object.keys(stock))]++;
      run(define());
    }
  }
  for (let steps = 0; serve().more; steps++) if (steps > 500) throw new Error('the line never comes to rest');

  const held = [...state.results.values()].flatMap(({ status, lines }) => (status === 'UNPAID' ? lines : []));
  const left = (name) =>
    held.reduce(
      (units, line) => units - ([line.sku, ...POOLS_OF[line.sku]].includes(name) ? line.quantity : 0),
      stock[name] ?? 99,
    );
  expect(Math.min(...Object.keys(stock).map(left))).toBeGreaterThanOrEqual(0);
  const fits = ({ skus, quantity }) =>
    skus.some((sku) => [sku, ...POOLS_OF[sku]].every((name) => left(name) >= quantity));
  expect(waiting().filter(fits), 'places that wait for units on sale').toEqual([]);
  expect([...state.counters.values()].filter(({ kept, recalled }) => kept + recalled > 0)).toEqual([]);
  return [...state.places.values()].filter(({ status }) => status === 'SERVED').length;
}

it('leaves no place waiting that fits, and no unit kept, whatever returns to which pool', () => {
  let served = 0;
  const property = fc.property(fc.array(move, { maxLength: 40, size: 'max' }), (moves) => {
    served += play(moves);
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 15), numRuns: Number(process.env.GAMES ?? 400) });
  expect(served).toBeGreaterThan(100);
});
