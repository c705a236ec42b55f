import { readFileSync } from 'node:fs';
import type { RedisClient } from '../platform/redis/connection.ts';
import type { SaleKeys } from '../platform/redis/keys.ts';

const VALUES = ['state', 'items', 'holdings', 'results', 'reservations', 'reserved'] as const;

/** Each script, with the keys of a sale that it takes. */
const SCRIPTS = {
  admit: [...VALUES, 'attempts0', 'attempts1'],
  apply: [...VALUES, 'sales'],
  wipe: [...VALUES, 'sales'],
  inspect: VALUES,
  offer: ['state', 'items', 'reserved'],
  pending: ['reservations'],
  lookup: ['state', 'results', 'reservations'],
} as const satisfies Record<string, readonly (keyof SaleKeys)[]>;

export type ScriptName = keyof typeof SCRIPTS;
export type RunScript = (name: ScriptName, keys: string[], args: string[]) => Promise<unknown>;

export function keysFor(name: ScriptName, keys: SaleKeys): string[] {
  return SCRIPTS[name].map((key) => keys[key]);
}

/** Redis has no `require`, so a line `--include path` is replaced by the file at that relative path. */
function source(file: URL): string {
  const text = readFileSync(file, 'utf8');
  return text.replace(/^--include (\S+)/gm, (_line, path: string) => source(new URL(path, file)));
}

/** ioredis calls a script by its hash, and sends it again when a restarted server has forgotten it. */
export function loadScripts(redis: RedisClient): RunScript {
  for (const name of Object.keys(SCRIPTS)) {
    const lua = source(new URL(`lua/${name}.lua`, import.meta.url));
    redis.defineCommand(`${name}Script`, { lua });
  }
  const commands = redis as unknown as Record<`${ScriptName}Script`, (...args: unknown[]) => Promise<unknown>>;
  return (name, keys, args) => commands[`${name}Script`](keys.length, ...keys, ...args);
}
