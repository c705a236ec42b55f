import { readFileSync } from 'node:fs';
import type { RedisClient } from '../platform/redis/connection.ts';
import type { SaleKeys } from '../platform/redis/keys.ts';

const VALUES = ['state', 'items', 'holdings', 'results', 'reservations', 'reserved'] as const;

/** Each script, with the keys that it takes. */
const SCRIPTS = {
  admit: [...VALUES, 'stream', 'attempts0', 'attempts1'],
  apply: [...VALUES, 'sales'],
  wipe: [...VALUES, 'sales'],
  inspect: VALUES,
  offer: ['state', 'items', 'reserved'],
  pending: ['reservations'],
  lookup: ['state', 'results', 'reservations'],
} as const satisfies Record<string, readonly (keyof SaleKeys)[]>;

export type ScriptName = keyof typeof SCRIPTS;
export type RunScript = (name: ScriptName, keys: SaleKeys, args: string[]) => Promise<unknown>;

/** Redis has no `require`, so a line `--include file` is replaced by that file. */
function source(file: string): string {
  const text = readFileSync(new URL(`lua/${file}`, import.meta.url), 'utf8');
  return text.replace(/^--include (\S+)/gm, (_line, included: string) => source(included));
}

/** ioredis calls a script by its hash, and sends it again when a restarted server has forgotten it. */
export function loadScripts(redis: RedisClient): RunScript {
  for (const [name, keys] of Object.entries(SCRIPTS)) {
    redis.defineCommand(`${name}Script`, { numberOfKeys: keys.length, lua: source(`${name}.lua`) });
  }
  const commands = redis as unknown as Record<`${ScriptName}Script`, (...args: string[]) => Promise<unknown>>;
  return (name, keys, args) => {
    gather(redis);
    return commands[`${name}Script`](...SCRIPTS[name].map((key) => keys[key]), ...args);
  };
}

/** With many sales open, one turn of the event loop calls many gates. Those calls leave in one write. */
function gather(redis: RedisClient): void {
  const socket = 'stream' in redis ? redis.stream : undefined;
  if (socket === undefined || socket.writableCorked > 0) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}
