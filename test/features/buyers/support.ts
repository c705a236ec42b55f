import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect } from 'vitest';
import { type Api, bodyOf, eventually, type Sale } from '../../support/api.ts';
import { tablesNaming } from '../rehearsal/support.ts';

export const pathOf = (buyerId: string) => `/admin/buyers/${encodeURIComponent(buyerId)}`;

/** Ends the sales, and waits until their lines are closed. */
export async function finish(api: Api, ...sales: Sale[]) {
  for (const { id } of sales) {
    bodyOf(await api.admin('POST', `/admin/sales/${id}/end`));
    await eventually(async () => expect(bodyOf(await api.admin('GET', `/admin/sales/${id}`)).waiting).toBe(0));
  }
}

/** Every table, Redis key and file of the data folder that has this text. */
export async function placesNaming(parts, env, text: string) {
  const folder = env.SPILLWAY_DATA_DIR;
  const files = readdirSync(folder).filter((name) => fileHas(join(folder, name), text));
  const keys = env.SPILLWAY_REDIS_URL ? await keysNaming(env.SPILLWAY_REDIS_URL, parts.deployment.id, text) : [];
  return { tables: (await tablesNaming(parts, text)).sort(), keys, files };
}

export const NOWHERE = { tables: [], keys: [], files: [] };

/** The engine is running, so it may rename or delete a file that was listed a moment ago. */
function fileHas(path: string, text: string) {
  try {
    return readFileSync(path).includes(text);
  } catch (error) {
    if (error.code === 'ENOENT') return false;
    throw error;
  }
}

/** The last part of each key's name. */
async function keysNaming(url: string, deploymentId: string, text: string) {
  const redis = new Redis(url);
  const readers = {
    hash: (key: string) => redis.hgetall(key),
    set: (key: string) => redis.smembers(key),
    zset: (key: string) => redis.zrange(key, '0', '-1'),
    list: (key: string) => redis.lrange(key, 0, -1),
    stream: (key: string) => redis.xrange(key, '-', '+'),
    string: (key: string) => redis.get(key),
    none: () => '',
  };
  try {
    const found = new Set<string>();
    for (const key of await redis.keys(`*${deploymentId}*`)) {
      const value = await readers[await redis.type(key)](key);
      if (JSON.stringify([key, value]).includes(text)) found.add(key.replace(/.*:|\d$/g, ''));
    }
    return [...found].sort();
  } finally {
    redis.disconnect();
  }
}
