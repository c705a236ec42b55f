import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Refreshing } from '../../src/platform/refreshing.ts';

const LIFETIME = { freshMs: 1_000, staleMs: 5_000 };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

function cold() {
  const loads: { resolve(value: string): void; reject(error: Error): void }[] = [];
  const cache = new Refreshing(
    LIFETIME,
    () => new Promise<string>((resolve, reject) => loads.push({ resolve, reject })),
  );
  return { cache, loads };
}

async function warm() {
  const { cache, loads } = cold();
  const first = cache.get();
  loads.pop()?.resolve('old');
  await first;
  return { cache, loads };
}

test('first readers share one load and its failure, which is not kept', async () => {
  const { cache, loads } = cold();
  const readers = Promise.allSettled([cache.get(), cache.get()]);
  loads[0].reject(new Error('away'));
  expect(await readers).toMatchObject([{ status: 'rejected' }, { status: 'rejected' }]);
  const again = cache.get();
  loads[1].resolve('new');
  expect(await again).toBe('new');
  expect(loads).toHaveLength(2);
});

test('an expired value is served at once while one refresh runs', async () => {
  const { cache, loads } = await warm();
  await pass(799);
  expect([cache.get(), loads.length]).toEqual(['old', 0]);
  await pass(402);
  expect([cache.get(), cache.get(), cache.get(), loads.length]).toEqual(['old', 'old', 'old', 1]);
  loads[0].resolve('new');
  await pass();
  expect([cache.get(), loads.length]).toEqual(['new', 1]);
});

test('values loaded together do not expire together', async () => {
  const all = await Promise.all(Array.from({ length: 100 }, warm));
  await pass(1_000);
  for (const { cache } of all) cache.get();
  expect(new Set(all.map(({ loads }) => loads.length))).toEqual(new Set([0, 1]));
});

test('a failed refresh keeps the value, and is tried again after a pause', async () => {
  const { cache, loads } = await warm();
  cache.invalidate();
  const reader = cache.get();
  loads[0].reject(new Error('away'));
  expect(await reader).toBe('old');
  expect([cache.get(), loads.length]).toEqual(['old', 1]);
  await pass(601);
  expect([cache.get(), loads.length]).toEqual(['old', 2]);
});

test('readers of a very old value wait for the new one', async () => {
  const { cache, loads } = await warm();
  await pass(6_201);
  const reader = cache.get();
  loads[0].resolve('new');
  expect(await reader).toBe('new');
});

test('a load that hangs holds up only the readers of its first half second', async () => {
  const { cache, loads } = await warm();
  cache.invalidate();
  const reader = cache.get();
  await pass(500);
  expect(await reader).toBe('old');
  expect([cache.get(), loads.length]).toEqual(['old', 1]);
});

test.each([cold, warm])(
  'a load that began before a change does not answer readers from after it (%#)',
  async (make) => {
    const { cache, loads } = await make();
    cache.invalidate();
    cache.get();
    cache.invalidate();
    const readers = Promise.all([cache.get(), cache.get()]);
    expect(loads).toHaveLength(1);
    loads[0].resolve('before');
    await pass();
    loads[1].resolve('after');
    expect(await readers).toEqual(['after', 'after']);
    expect([cache.get(), loads.length]).toEqual(['after', 2]);
  },
);
