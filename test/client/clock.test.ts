import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { measureOffset } from '../../src/client/clock.ts';

const AHEAD_MS = 90_000;
const wait = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Each trip is the delay on the way there and on the way back, or an error. */
async function measure(trips: ([number, number] | Error)[]) {
  let calls = 0;
  const startedAt = Date.now();
  const measuring = measureOffset(async (sample) => {
    calls++;
    const trip = trips[sample] ?? trips.at(-1);
    if (trip instanceof Error) throw trip;
    await wait(trip[0]);
    const serverTime = Date.now() + AHEAD_MS;
    await wait(trip[1]);
    return serverTime;
  }, undefined).then(
    (offset) => ({ errorMs: offset - AHEAD_MS, calls, tookMs: Date.now() - startedAt }),
    (error) => ({ error, calls }),
  );
  await vi.runAllTimersAsync();
  return measuring;
}

it('makes one call on a quick network', async () => {
  expect(await measure([[20, 40]])).toEqual({ errorMs: -10, calls: 1, tookMs: 60 });
});

it.each([[[4_000, 0]], [[0, 4_000]]])('neither trusts nor waits for a first call of %j', async (slow) => {
  expect(await measure([slow, [10, 10]])).toEqual({ errorMs: 0, calls: 2, tookMs: 520 });
});

it('takes the quickest of five on a slow network', async () => {
  const trips = [[3_000, 0], [0, 2_000], new Error('lost'), [400, 400], [9_000, 0]];
  expect(await measure(trips)).toEqual({ errorMs: 0, calls: 5, tookMs: 3_300 });
});

it('fails when every call does', async () => {
  const error = new Error('away');
  expect(await measure([error])).toEqual({ error, calls: 5 });
});
