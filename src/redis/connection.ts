import { Redis } from 'ioredis';
import { StartError } from '../support/errors.ts';
import type { Log } from '../telemetry/log.ts';

export type RedisClient = Redis;

const unfit = new WeakSet<RedisClient>();

/** Whether purchases can be sent to this server. */
export function isUsable(redis: RedisClient): boolean {
  return redis.status === 'ready' && !unfit.has(redis);
}

export const REPLY_TIMEOUT_MS = 1_500;
const CONNECT_TIMEOUT_MS = 2_000;
const MAX_RECONNECT_DELAY_MS = 500;

/**
 * A client that sends a command once or not at all. Left to its defaults, ioredis resends after a lost reply and
 * runs commands that timed out long ago. It reconnects for ever, and fails commands at once in the meantime.
 */
export function createRedis(url: string, replyTimeoutMs = REPLY_TIMEOUT_MS): RedisClient {
  const redis = new Redis(url, {
    protocol: 2,
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: replyTimeoutMs,
    // A connection that has gone silent, as after a failover or behind a NAT, is replaced rather than waited on.
    // Until the new one answers, calls fail at once, so a frozen server costs buyers this long and no longer.
    socketTimeout: replyTimeoutMs,
    reconnectOnError: (error) => error.message.startsWith('READONLY'),
    connectTimeout: CONNECT_TIMEOUT_MS,
    retryStrategy: (attempt) => Math.min(attempt * 50, MAX_RECONNECT_DELAY_MS),
  });
  // Each command reports its own failure.
  redis.on('error', () => {});
  return redis;
}

/** Refuses a server that is set up wrongly. One that is merely away does not stop the start. */
export async function connectChecked(redis: RedisClient, log: Log): Promise<void> {
  let cause: Error | undefined;
  redis.once('error', (error: Error) => {
    cause = error;
  });
  const info = await redis
    .connect()
    .then(() => redis.info())
    .catch((error: Error) => {
      cause ??= error;
    });
  const fault = info && faultOf(info);
  if (fault) throw new StartError(fault);
  // The server may be another after each reconnection, or may only now come up.
  redis.on('ready', async () => {
    const later = faultOf(await redis.info().catch(() => ''));
    if (later === undefined) return unfit.delete(redis);
    log.error(`${later} Selling on the direct path until the next connection.`);
    return unfit.add(redis);
  });
  if (info) return;
  if (/^(WRONGPASS|NOAUTH|NOPERM)/.test(cause?.message ?? '')) {
    throw new StartError('Redis refused the login. Correct the user and password in SPILLWAY_REDIS_URL.');
  }
  log.warn({ err: cause }, 'Redis (SPILLWAY_REDIS_URL) is unreachable; selling on the direct path until it answers');
}

// INFO rather than CONFIG, which hosted Redis often hides.
function faultOf(info: string): string | undefined {
  const field = (name: string): string => new RegExp(`^${name}:(.*?)\r?$`, 'm').exec(info)?.[1] ?? '';
  if (Number.parseInt(field('redis_version'), 10) < 7) {
    return `SPILLWAY_REDIS_URL leads to Redis ${field('redis_version')}. Use Redis 7.0 or later.`;
  }
  const policy = field('maxmemory_policy');
  if (policy === '' || policy === 'noeviction') return undefined;
  return `SPILLWAY_REDIS_URL leads to a Redis with maxmemory-policy ${policy}, which can drop reservations. Set it to noeviction.`;
}
