import { type Redis, ReplyError } from 'ioredis';
import { StartError } from '../errors.ts';
import { waitAtMost } from '../loop.ts';
import { type AcceptedRisks, checkRisks, type Risk, refusalOf } from '../risks.ts';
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
  [/unknown command .info/i, 'SPILLWAY_REDIS_URL leads to a Redis without the command INFO. Enable it.'],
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
export async function connectChecked(redis: RedisClient, accepted: AcceptedRisks, log: Log): Promise<void> {
  const causes: Error[] = [];
  const note = (error: Error): unknown => causes.push(error);
  const events = ['error', 'node error', 'sentinelError'];
  for (const event of events) redis.on(event, note);
  await waitAtMost(START_WAIT_MS, firstAttempt(redis).catch(note));
  for (const event of events) redis.off(event, note);

  const faults = await Promise.all(primaries(redis).map((server) => faultOf(redis, server)));
  for (const fault of faults) {
    if (typeof fault === 'string') throw new StartError(fault);
    if (fault) log.warn(checkRisks([fault], accepted).join());
  }
  if (redis instanceof ClusterClient) {
    for (const node of redis.nodes()) keepChecking(redis, node, accepted, log);
    redis.on('+node', (node: Redis) => keepChecking(redis, node, accepted, log));
  } else keepChecking(redis, redis, accepted, log);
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
function keepChecking(redis: RedisClient, server: Redis, accepted: AcceptedRisks, log: Log): void {
  const check = async (): Promise<void> => {
    const found = await faultOf(redis, server);
    const fault = typeof found === 'object' ? refusalOf([found], accepted) : found;
    if (fault === undefined) return void unfit.delete(server);
    unfit.add(server);
    if (server.options.readOnly) log.warn(`A replica will not be used if it is promoted. ${fault}`);
    else log.error(`Selling on the direct path until the next connection. ${fault}`);
  };
  server.on('ready', check);
  if (isOpen(server) && server.options.readOnly) void check();
}

/**
 * Returns a message if the server cannot work at all, and a risk if it can. It reads INFO rather than CONFIG, which
 * hosted Redis often hides. Valkey reports the Redis version that it is compatible with.
 */
async function faultOf(redis: RedisClient, server: Redis): Promise<string | Risk | undefined> {
  if (!isOpen(server)) return undefined;
  const info = await server.info().catch((error: unknown) => (error instanceof ReplyError ? '' : undefined));
  // The connection broke, and the next one will be checked.
  if (info === undefined) return undefined;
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
  if (policy === 'noeviction') return undefined;
  if (policy === '') {
    return {
      name: 'redis_unchecked',
      problem: `SPILLWAY_REDIS_URL leads to a Redis${node} that does not show its maxmemory-policy in INFO, so it may drop reservations.`,
      fix: 'Let its user run INFO, with ACL SETUSER … +info.',
    };
  }
  return {
    name: 'maxmemory_policy',
    problem: `SPILLWAY_REDIS_URL leads to a Redis${node} with maxmemory-policy ${policy}, which can drop reservations.`,
    fix: 'Set it to noeviction.',
  };
}
