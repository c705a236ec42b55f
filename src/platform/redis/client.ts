import { Redis, type RedisOptions } from 'ioredis';
import { writeTogether } from '../corking.ts';
import { ClusterClient } from './cluster.ts';
import './server-name.ts';
import './socket-errors.ts';
import { parseRedisUrl, type SentinelTarget } from './url.ts';

export type RedisClient = Redis | ClusterClient;

export const REPLY_TIMEOUT_MS = 1_500;
export const CONNECT_TIMEOUT_MS = 2_000;
const MAX_RECONNECT_DELAY_MS = 500;

const retryDelayMs = (attempt: number): number => Math.min(attempt * 50, MAX_RECONNECT_DELAY_MS);

/**
 * A client that sends a command once or not at all. Left to its defaults, ioredis resends after a lost reply and
 * runs commands that timed out long ago. It reconnects for ever, and fails commands at once in the meantime.
 */
export function createRedis(url: string, replyTimeoutMs = REPLY_TIMEOUT_MS): RedisClient {
  const options = {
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
    retryStrategy: retryDelayMs,
  } satisfies RedisOptions;
  const target = parseRedisUrl(url);
  let redis: RedisClient;
  if (target.kind === 'cluster') redis = new ClusterClient(target, options, retryDelayMs);
  else if (target.kind === 'sentinel') redis = new Redis({ ...options, ...sentinelOptions(target) });
  else redis = new Redis(url, options);
  if (redis instanceof ClusterClient) redis.on('+node', sendTogether);
  else sendTogether(redis);
  // Each command reports its own failure.
  redis.on('error', () => {});
  return redis;
}

function sendTogether(connection: Redis): void {
  const send = connection.sendCommand.bind(connection);
  connection.sendCommand = (...command) => {
    if (connection.status === 'ready') writeTogether(connection.stream);
    return send(...command);
  };
}

function sentinelOptions({
  hosts,
  name,
  db,
  tls,
  login,
  sentinelLogin,
}: SentinelTarget): Omit<RedisOptions, 'replyMapping'> {
  return {
    ...login,
    ...(tls && { tls: {}, sentinelTLS: {}, enableTLSForSentinelMode: true }),
    sentinels: hosts,
    name,
    db,
    sentinelUsername: sentinelLogin.username,
    sentinelPassword: sentinelLogin.password,
    sentinelCommandTimeout: REPLY_TIMEOUT_MS,
    sentinelRetryStrategy: retryDelayMs,
    sentinelReconnectStrategy: () => CONNECT_TIMEOUT_MS,
    // After a planned failover the old primary goes on taking writes, which are lost, until a sentinel demotes it.
    failoverDetector: true,
  };
}

/** The connections that commands go to: the one to `key`'s primary, or else those to every primary. */
export function primaries(redis: RedisClient, key?: string): Redis[] {
  if (!(redis instanceof ClusterClient)) return [redis];
  if (redis.status !== 'ready') return [];
  if (key === undefined) return redis.nodes('master');
  const primary = redis.primaryOf(key);
  return primary ? [primary] : [];
}

export function isOpen(connection: Redis): boolean {
  return connection.status === 'ready' && connection.stream.writable;
}
