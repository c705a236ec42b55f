import { expect, it } from 'vitest';
import { Rounds, roundMs } from '../../src/queue/rounds.ts';
import { requestOf } from '../support/model.ts';

/** The length at which rounds settle, when each reads what arrived during the last. */
function settledMs(perSecond, sales) {
  let ms = 1;
  for (let round = 0; round < 200; round++) {
    const requests = Math.max((perSecond * ms) / 1_000, 1);
    ms = roundMs(requests, Math.min(requests, sales));
  }
  return Math.round(ms);
}

it.each([
  [10, 1, 3],
  [2_000, 1, 4],
  [10_000, 1, 50],
  [2_000, 200, 12],
  [10_000, 200, 250],
  [1_000_000, 5_000, 250],
])('at %i purchases a second in %i sales, a round lasts %i ms', (perSecond, sales, ms) => {
  expect(settledMs(perSecond, sales)).toBe(ms);
});

it('ends a round for all shards together, and makes it longer for what the later ones have read', async () => {
  const rounds = new Rounds();
  const messageOf = (saleId, length) => ({ id: '1-0', saleId, requests: Array(length).fill(requestOf('a')) });
  const startedAt = performance.now();
  const first = rounds.join([messageOf('quiet', 1)]);
  expect(rounds.join([messageOf('busy', 200)])).toBe(first);
  await first;
  expect(performance.now() - startedAt).toBeGreaterThan(roundMs(201, 2) - 1);
  expect(rounds.join([messageOf('quiet', 1)])).not.toBe(first);
});
