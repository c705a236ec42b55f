import type { Redis } from 'ioredis';
import { StartError } from '../errors.ts';
import { waitAtMost } from '../loop.ts';
import type { Log } from '../telemetry/log.ts';
import { CONNECT_TIMEOUT_MS, isOpen, primaries, REPLY_TIMEOUT_MS, type RedisClient } from './client.ts';
import { ClusterClient } from './cluster.ts';
import { SHARDS } from './keys.ts';

export { createRedis, REPLY_TIMEOUT_MS, type RedisClient } from './client.ts';

const START_WAIT_MS = CONNECT_TIMEOUT_MS + REPLY_TIMEOUT_MS;

/** Connection errors that waiting will not fix, each with the message for the operator. */
const LASTING: readonly [RegExp, string][] = [
  [/^(WRONGPASS|NOAUTH|NOPERM)/, 'Redis refused the login. Correct the user and password in SPILLWAY_REDIS_URL.'],
  [
    /^failed to connect to sentinel .* because (WRONGPASS|NOAUTH|NOPERM)/,
    'A sentinel refused the login. Correct ?sentinelPassword=… (and sentinelUsername) in SPILLWAY_REDIS_URL.',
  ],
  [
    /^failed to connect to sentinel .* No such master/,
    'The sentinels watch no primary of the name that ends SPILLWAY_REDIS_URL. Use the name in their `sentinel monitor` line.',
  ],
  [
    /^failed to connect to sentinel .* unknown command/,
    "SPILLWAY_REDIS_URL lists a server that is no sentinel. List the sentinels' hosts and ports, or use redis://.",
  ],
  [/cluster support disabled/, 'SPILLWAY_REDIS_URL leads to a Redis that is in no Cluster. Use redis://.'],
];

const unfit = new WeakSet<Redis>();

/** Whether purchases can be sent: to the server that holds `key`, or without one, to any. */
export function isUsable(redis: RedisClient, key?: string): boolean {
  const servers = primaries(redis, key);
  return servers.some(isOpen) && !servers.some((server) => unfit.has(server));
}

/** Whether a Cluster turned the command away unread, because its slot is on the move or has no node. */
export function isTurnedAway(error: Error): boolean {
  return /^(Too many Cluster redirections\. Last error: ReplyError: )?(MOVED|ASK|TRYAGAIN|CLUSTERDOWN) /.test(
    error.message,
  );
}

/** Asks every shard. In a Cluster one can fail alone, and its answer is then `missing`. Rejects only if all fail. */
export async function fromShards<T>(missing: NoInfer<T>, ask: (shard: number) => Promise<T>): Promise<T[]> {
  const answers = await Promise.allSettled(SHARDS.map(ask));
  if (answers.every((answer) => answer.status === 'rejected')) throw answers[0]?.reason;
  return answers.map((answer) => (answer.status === 'fulfilled' ? answer.value : missing));
}

/** Refuses a server that is set up wrongly. One that is merely away does not stop the start. */
export async function connectChecked(redis: RedisClient, log: Log): Promise<void> {
  const causes: Error[] = [];
  const note = (error: Error): unknown => causes.push(error);
  const events = ['error', 'node error', 'sentinelError'];
  for (const event of events) redis.on(event, note);
  await waitAtMost(START_WAIT_MS, firstAttempt(redis).catch(note));
  for (const event of events) redis.off(event, note);

  const faults = await Promise.all(primaries(redis).map((server) => faultOf(redis, server)));
  const fault = faults.find(Boolean);
  if (fault) throw new StartError(fault);
  if (redis instanceof ClusterClient) {
    for (const node of redis.nodes()) keepChecking(redis, node, log);
    redis.on('+node', (node: Redis) => keepChecking(redis, node, log));
  } else keepChecking(redis, redis, log);
  if (isUsable(redis)) return;

  const lasting = LASTING.find(([pattern]) => causes.some(({ message }) => pattern.test(message)));
  if (lasting) throw new StartError(lasting[1]);
  const err = causes[0];
  log.warn({ err }, 'Redis (SPILLWAY_REDIS_URL) is unreachable; selling on the direct path until it answers');
}

/** Ends when each primary has answered or failed once. With Sentinel, `connect` alone goes on trying for ever. */
async function firstAttempt(redis: RedisClient): Promise<void> {
  await Promise.race([redis.connect(), new Promise((_, reject) => redis.once('error', reject))]);
  const connecting = primaries(redis).filter(({ status }) => status.startsWith('connect'));
  await Promise.all(connecting.map((node) => new Promise((end) => node.once('ready', end).once('close', end))));
}

/** The server may be another after each reconnection, or may only now come up. A replica may be promoted at any time. */
function keepChecking(redis: RedisClient, server: Redis, log: Log): void {
  const check = async (): Promise<void> => {
    const fault = await faultOf(redis, server);
    if (fault === undefined) return void unfit.delete(server);
    unfit.add(server);
    if (server.options.readOnly) log.warn(`${fault} It is a replica, and will not be used if it is promoted.`);
    else log.error(`${fault} Selling on the direct path until the next connection.`);
  };
  server.on('ready', check);
  if (isOpen(server) && server.options.readOnly) void check();
}

// INFO rather than CONFIG, which hosted Redis often hides. Valkey reports the Redis version that it is compatible with.
async function faultOf(redis: RedisClient, server: Redis): Promise<string | undefined> {
  const info = isOpen(server) ? await server.info().catch(() => '') : '';
  const field = (name: string): string => new RegExp(`^${name}:(.*?)\r?$`, 'm').exec(info)?.[1] ?? '';
  const node = redis.isCluster ? ` (${server.options.host}:${server.options.port})` : '';
  if (Number.parseInt(field('redis_version'), 10) < 7) {
    return `SPILLWAY_REDIS_URL leads to Redis ${field('redis_version')}${node}. Use Redis 7.0 or later.`;
  }
  const mode = field('(?:redis|server)_mode');
  if (mode === 'sentinel') return 'SPILLWAY_REDIS_URL leads to a sentinel. Use redis+sentinel://host:port/name.';
  if (mode === 'cluster' && !redis.isCluster) {
    return 'SPILLWAY_REDIS_URL leads to a node of a Cluster. Use redis+cluster://.';
  }
  const policy = field('maxmemory_policy');
  if (policy === '' || policy === 'noeviction') return undefined;
  return `SPILLWAY_REDIS_URL leads to a Redis${node} with maxmemory-policy ${policy}, which can drop reservations. Set it to noeviction.`;
}
