import type { Redis } from 'ioredis';

const SLOW_MICROS = 100;
const SLOW_LOG_LENGTH = 1_000_000;

export const LUA_NOTE = `Lua times are of every script call, from Redis's slow log, set to ${SLOW_MICROS} µs. They are wall time, so they include any wait for a core.`;

type SlowEntry = [id: number, at: number, micros: number, command: string[]];

export interface LuaTimes {
  p99Ms: number;
  longestMs: number;
}

/** Starts to time the script calls. The returned function gives the times of those since then. */
export async function watchLua(redis: Redis): Promise<() => Promise<LuaTimes>> {
  await redis.config('SET', 'slowlog-log-slower-than', SLOW_MICROS, 'slowlog-max-len', SLOW_LOG_LENGTH);
  await redis.slowlog('RESET');
  await redis.config('RESETSTAT');
  return async () => {
    const [log, stats] = await Promise.all([redis.slowlog('GET', -1), redis.info('commandstats')]);
    const counts = [...stats.matchAll(/^cmdstat_eval\w*:calls=(\d+)/gm)];
    const calls = counts.reduce((sum, [, count]) => sum + Number(count), 0);
    if (calls === 0) throw new Error('Redis counted no script calls');
    const slowestFirst = (log as SlowEntry[])
      .filter(([, , , [command = '']]) => /^eval/i.test(command))
      .map(([, , micros]) => micros)
      .sort((a, b) => b - a);
    // A call that is not in the log took less than its threshold.
    const msAt = (rank: number): number => (slowestFirst[rank] ?? SLOW_MICROS) / 1000;
    return { p99Ms: msAt(Math.floor(calls / 100)), longestMs: msAt(0) };
  };
}
