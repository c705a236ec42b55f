import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Batcher } from '../../src/platform/batcher.ts';
import { BusyError } from '../../src/platform/errors.ts';

function recording(options = {}) {
  const batches = [];
  const run = async (key, inputs) => {
    batches.push(`${key}:${inputs.join('')}`);
    return inputs;
  };
  return { batches, batcher: new Batcher({ maxBatch: 2, maxRunning: 1, maxWaiting: 10, run, ...options }) };
}

it('lets a quiet key in between the batches of a busy one', async () => {
  const { batcher, batches } = recording();
  await Promise.all([...[1, 2, 3, 4, 5].map((n) => batcher.submit('busy', n)), batcher.submit('quiet', 1)]);
  expect(batches).toEqual(['busy:12', 'quiet:1', 'busy:34', 'busy:5']);
});

it('starts only so many batches in a turn, and lets the other keys go on gathering', async () => {
  const { batcher, batches } = recording({ maxRunning: 10, maxStartsPerTurn: 2 });
  const first = ['a', 'b', 'c', 'd', 'e'].map((key) => batcher.submit(key, 1));
  await setImmediate();
  expect(batches).toEqual(['a:1', 'b:1']);
  await Promise.all([...first, batcher.submit('c', 2), batcher.submit('a', 2)]);
  expect(batches).toEqual(['a:1', 'b:1', 'c:12', 'd:1', 'e:1', 'a:2']);
});

it('puts urgent inputs first, in the order in which they came', async () => {
  const { batcher, batches } = recording();
  await Promise.all([batcher.submit('k', 1), batcher.submit('k', 'a', true), batcher.submit('k', 'b', true)]);
  expect(batches).toEqual(['k:ab', 'k:1']);
});

it('refuses past its bound, unless the input is urgent', async () => {
  const { batcher } = recording({ maxWaiting: 1 });
  const settled = await Promise.allSettled([
    batcher.submit('k', 1),
    batcher.submit('k', 2),
    batcher.submit('k', 3, true),
  ]);
  expect(settled.map((each) => each.value ?? each.reason)).toEqual([1, expect.any(BusyError), 3]);
});

it('starts the next batch at a hand-over, and still runs no more at once than it may', async () => {
  const log = [];
  const run = async (_key, [input], handOver) => {
    log.push(`start ${input}`);
    await setImmediate().then(() => setImmediate());
    log.push(`hand over ${input}`);
    await handOver();
    log.push(`end ${input}`);
    return [input];
  };
  const { batcher } = recording({ maxBatch: 1, run });
  expect(await Promise.all([1, 2, 3].map((n) => batcher.submit('k', n)))).toEqual([1, 2, 3]);
  expect(log.join(', ')).toBe('start 1, hand over 1, start 2, end 1, hand over 2, start 3, end 2, hand over 3, end 3');
});
