import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { SlidingWindows } from '../../../src/platform/sliding-windows.ts';
import { eventually, uniqueId } from '../../support/api.ts';
import { describeWith, sharedRedisUrl } from '../../support/shared.ts';

const WINDOW_MS = 1000;
/** For attempts at these times by one buyer: 0 where one is counted, else the wait. */
type Play = (limit: number, times: number[]) => Promise<number[]>;

function slidesAWindow(play: Play) {
  it('remembers attempts across a turn, and says when the next one fits', async () => {
    expect(await play(2, [0, 900, 950, 1000, 1100, 1899, 1900, 1999, 5000, 5000, 5000])).toEqual([
      0, 0, 50, 0, 800, 1, 0, 1, 0, 0, 1000,
    ]);
  });

  it('never passes more than the limit in a window, nor holds anyone back a twentieth longer', async () => {
    const gaps = fc.array(fc.oneof(fc.nat(60), fc.nat(1300)), { minLength: 20, maxLength: 40 });
    const property = fc.asyncProperty(fc.integer({ min: 1, max: 6 }), gaps, async (limit, steps) => {
      let clock = 0;
      const times = steps.map((step) => (clock += step));
      const waits = await play(limit, times);
      const passed: number[] = [];
      for (const [index, now] of times.entries()) {
        const within = (ms: number) => passed.filter((time) => time > now - ms).length;
        if (waits[index] === 0) {
          expect(within(WINDOW_MS)).toBeLessThan(limit);
          passed.push(now);
        } else expect(within(WINDOW_MS * 1.05)).toBeGreaterThanOrEqual(limit);
      }
    });
    await fc.assert(property, { numRuns: 40 });
  });
}

describe('the sliding window of one process', () => {
  slidesAWindow(async (limit, times) => {
    const windows = new SlidingWindows();
    return times.map((now) => windows.take('ann', limit, WINDOW_MS, now));
  });
});

describeWith(['redis'], 'the sliding window in Redis', () => {
  const script = `${readFileSync(new URL('../../../src/gate/lua/rates.lua', import.meta.url), 'utf8')}
    local take, save = buyerWindows(KEYS, { 'ann' }, tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]))
    local waitMs = take(1)
    save()
    return waitMs or 0`;
  let redis: Redis;
  beforeAll(() => {
    redis = new Redis(sharedRedisUrl());
  });
  afterAll(() => redis.disconnect());

  slidesAWindow(async (limit, times) => {
    const keys = [uniqueId('attempts'), uniqueId('attempts')];
    // Ahead of Redis's clock, so that nothing expires meanwhile.
    const epoch = (Math.ceil(Date.now() / WINDOW_MS) + 600) * WINDOW_MS;
    return Promise.all(
      times.map(async (now) => Number(await redis.eval(script, 2, ...keys, limit, WINDOW_MS, epoch + now))),
    );
  });

  it('leaves nothing behind', async () => {
    const keys = [uniqueId('attempts'), uniqueId('attempts')];
    await eventually(async () => {
      await redis.eval(script, 2, ...keys, 5, 100, Date.now());
      expect(await redis.exists(keys)).toBeGreaterThan(0);
    });
    await eventually(async () => expect(await redis.exists(keys)).toBe(0));
  });
});
