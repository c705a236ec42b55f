import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decide } from '../../../src/sale/decide.ts';
import { fuzz } from '../../support/fuzz.ts';
import { basketGames, games, lineGames, poolGames, poolLineGames, slotGames } from './moves.ts';
import { play, seed } from './play.ts';

function inMemory(rules) {
  const parts = ['counters', 'holdings', 'results', 'places', 'placeHolders'];
  const state = Object.fromEntries(parts.map((part) => [part, new Map()]));
  /** One place at a time, so that a pass takes several steps. */
  const stretch = () => {
    const waiting = [...state.places.values()].filter((place) => place.turn > state.line.cursor);
    const places = waiting.sort((a, b) => a.turn - b.turn).slice(0, 1);
    return { places, upTo: places[0]?.turn ?? state.line.lastTurn };
  };
  return {
    read: () => state,
    commit(_saleId, commands, now) {
      state.stretch = state.line && stretch();
      state.pageToClose = { places: [...state.places.values()], last: true };
      const { outcomes, changes } = rules(state, commands, now);
      state.sale = changes.sale ?? state.sale;
      state.line = changes.line ?? state.line;
      for (const part of parts) {
        for (const [key, value] of changes[part]) {
          if (value === null) state[part].delete(key);
          else state[part].set(key, value);
        }
      }
      return { outcomes, events: changes.events };
    },
  };
}

async function reachedBy(games, from = seed, numRuns = 500) {
  const reached = new Set();
  await fc.assert(
    fc.asyncProperty(games, async (game) => {
      for (const each of (await play(game, inMemory(decide))).seen) reached.add(each);
    }),
    { seed: from, numRuns },
  );
  return reached;
}

fuzz('the rules, with no line', (fresh) => reachedBy(games, fresh));
fuzz('the rules, with a waitlist', (fresh) => reachedBy(lineGames, fresh));
fuzz('the rules, with slots', (fresh) => reachedBy(slotGames, fresh));
fuzz('the rules, with baskets', (fresh) => reachedBy(basketGames, fresh));
fuzz('the rules, with pools', (fresh) => reachedBy(poolGames, fresh));
fuzz('the rules, with a waitlist for pools', (fresh) => reachedBy(poolLineGames, fresh));

it('decides as the reference does, and keeps the promises', async () => {
  const reached = await reachedBy(games);
  // Games that never got this far would pass without showing anything.
  const rare = [
    'buy: FAILED',
    'buy on PAID: PAID',
    'buy on UNPAID: token_reused',
    'expire on UNPAID: UNPAID',
    'expire on PAID: PAID',
    'pay on EXPIRED: PAID',
    'pay on EXPIRED: REFUND_DUE',
    'pay on CANCELLED: PAID',
    'pay on CANCELLED: REFUND_DUE',
    'pay on REFUNDED: already_paid',
    'pay on UNPAID: amount_mismatch',
    'refund on PAID: PAID',
    'refund on REFUND_DUE: REFUNDED',
    'reinstate on REFUND_DUE: PAID',
    'reinstate on UNPAID: invalid_state',
    'define: stock_below_held',
    'define: edit_refused',
  ];
  expect(rare.filter((each) => !reached.has(each))).toEqual([]);
});

it('serves a waitlist as the reference does', async () => {
  const reached = await reachedBy(lineGames);
  const rare = [
    ...['ok', 'in_stock', 'already_in_line', 'limit_reached', 'paused', 'ended'].map((word) => `join: ${word}`),
    ...['first choice', 'second choice', 'past another', 'closed'].map((word) => `serve: ${word}`),
    'leave: ok',
    'join: removed',
    'join: no_line',
    'serve: closed with its line',
    'define: busy',
    'pay on EXPIRED: REFUND_DUE',
  ];
  expect(rare.filter((each) => !reached.has(each))).toEqual([]);
});

it('keeps to slots, with or without payment, as the reference does', async () => {
  const reached = await reachedBy(slotGames);
  const rare = [
    ...['not_started', 'ended'].flatMap((word) => [`buy: ${word}`, `join: ${word}`]),
    'buy: PAID',
    'serve: closed with its slot',
    'serve: first choice',
    'define: edit_refused',
    'pay on EXPIRED: REFUND_DUE',
  ];
  expect(rare.filter((each) => !reached.has(each))).toEqual([]);
});

const inBaskets = (...words) => words.map((word) => `basket, ${word}`);

it.for([
  [
    'baskets across slots, and a waitlist of persons',
    basketGames,
    [...inBaskets('buy: not_started', 'buy: ended', 'buy: PAID', 'buy: requires_item'), 'serve: first choice'],
  ],
  [
    'baskets over pools',
    poolGames,
    [
      ...inBaskets('buy: sold_out', 'buy: limit_reached', 'buy: FAILED', 'buy on UNPAID: token_reused'),
      ...inBaskets(
        'pay on EXPIRED: PAID',
        'refund on PAID: PAID',
        'refund on PAID: REFUNDED',
        'reduce on UNPAID: UNPAID',
      ),
      ...['requires_item', 'invalid_request'].map((word) => `reduce on UNPAID: ${word}`),
      'refund on PAID: invalid_request',
      'define: stock_below_held',
    ],
  ],
  ['a waitlist for pools', poolLineGames, ['serve: first choice', 'serve: second choice', 'serve: past another']],
])('sells as the reference does, with %s', async ([, kind, rare]) => {
  const reached = await reachedBy(kind, seed, 200);
  expect(rare.filter((each) => !reached.has(each))).toEqual([]);
});

it.for([
  [
    'see no persons',
    'limit_reached',
    (state) => ({ ...state, holdings: new Map([...state.holdings].filter(([name]) => /^\w/.test(name))) }),
  ],
  ['never empty a pool', 'sold_out', (state) => ({ ...state, counters: new Map([...state.counters].map(refillPool)) })],
])('notices rules that %s', async ([, missed, blind]) => {
  const rules = (state, commands, now) => decide(blind(state), commands, now);
  const missing = async (game) => {
    const error = await play(game, inMemory(rules)).catch((error) => error);
    return !String(error.message).includes(missed);
  };
  const { failed } = await fc.check(fc.asyncProperty(poolGames, missing), { seed, numRuns: 500, endOnFailure: true });
  expect(failed).toBe(true);
});

function refillPool([name, counter]) {
  return [name, counter.terms.sku ? counter : { ...counter, available: counter.terms.stock }];
}

it('notices rules that serve the line from the back', async () => {
  const backwards = (state, commands, now) => {
    const places = [...state.places.values()].filter((place) => place.turn).sort((a, b) => b.turn - a.turn);
    return decide({ ...state, stretch: { places, upTo: state.line?.lastTurn } }, commands, now);
  };
  const property = fc.asyncProperty(lineGames, async (game) => void (await play(game, inMemory(backwards))));
  const { errorInstance } = await fc.check(property, { seed, numRuns: 5_000, endOnFailure: true });
  expect(String(errorInstance)).toContain('order.created');
});

it('notices rules whose clock is a millisecond slow for expiry', async () => {
  const slow = (state, commands, now) =>
    decide(state, commands, commands.every(({ type }) => type === 'expire') ? now - 1 : now);
  const property = fc.asyncProperty(games, async (game) => void (await play(game, inMemory(slow))));
  const { errorInstance } = await fc.check(property, { seed, numRuns: 5_000, endOnFailure: true });
  expect(String(errorInstance)).toContain('EXPIRED');
});
