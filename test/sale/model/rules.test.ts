import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decide } from '../../../src/sale/decide.ts';
import { fuzz } from '../../support/fuzz.ts';
import { games, lineGames, slotGames } from './moves.ts';
import { play, seed } from './play.ts';

function inMemory(rules) {
  const state = { sale: undefined, counters: new Map(), holdings: new Map(), results: new Map(), places: new Map() };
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
      for (const part of ['counters', 'holdings', 'results', 'places']) {
        for (const [key, value] of changes[part]) {
          if (value === null) state[part].delete(key);
          else state[part].set(key, value);
        }
      }
      return { outcomes, events: changes.events };
    },
  };
}

async function reachedBy(games, from = seed) {
  const reached = new Set();
  await fc.assert(
    fc.asyncProperty(games, async (game) => {
      for (const each of (await play(game, inMemory(decide))).seen) reached.add(each);
    }),
    { seed: from, numRuns: 500 },
  );
  return reached;
}

fuzz('the rules, with no line', (fresh) => reachedBy(games, fresh));
fuzz('the rules, with a waitlist', (fresh) => reachedBy(lineGames, fresh));
fuzz('the rules, with slots', (fresh) => reachedBy(slotGames, fresh));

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
