import { request } from 'undici';
import type { Shop } from './shop.ts';
import type { Stage } from './stage.ts';

interface Work {
  sql: number;
  redis: number;
}

/** Adds to `total` all that the stores are asked during `run`, the engine's background work included. */
export async function countWork<T>(stage: Stage, shop: Shop, total: Work, run: () => Promise<T>): Promise<T> {
  const count = async (sign: number): Promise<void> => {
    const { body } = await request(`${shop.url}/metrics`, { headers: { authorization: `Bearer ${shop.adminKey}` } });
    const series = (await body.text()).matchAll(/^spillway_sql_duration_seconds_count\S* (\d+)/gm);
    for (const [, calls] of series) total.sql += sign * Number(calls);
    total.redis += sign * Number(/total_commands_processed:(\d+)/.exec(await stage.redis.info('stats'))?.[1]);
  };
  await count(-1);
  const result = await run();
  await count(1);
  return result;
}
