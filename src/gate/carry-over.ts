// After an upgrade: turns the requests that were pending in the old Redis format into orders, and removes the old keys.
// A key goes only after its requests are committed, and a request has one result. So any number of processes can do
// this at once, and a crash loses nothing.
import {
  type OldShard,
  oldShards,
  type PendingRequest,
  readOldMessage,
  readOldReservation,
} from '../formats/redis-format-1.ts';
import { fromPlainRequest } from '../formats/request.ts';
import type { Quarantine } from '../ledger/quarantine/quarantine.ts';
import { BusyError } from '../platform/errors.ts';
import { loop, type Running } from '../platform/loop.ts';
import type { RedisClient } from '../platform/redis/connection.ts';
import { type SettleNeeds, settle } from '../queue/settle.ts';

/** A message has up to 256 requests, so a page stays well below what the committer lets wait. */
const MESSAGES_PER_PAGE = 32;
const RESERVATIONS_PER_PAGE = 1_000;
const RETRY_MS = 1_000;
const CHECK_EVERY_MS = 100;

type Needs = SettleNeeds & { quarantine: Quarantine };

type Commit = (saleId: string, requests: PendingRequest[]) => Promise<void>;

/**
 * Resolves after the first attempt, so that the buyers who were waiting get their units before any newcomer is served.
 * If Redis is away, or the ledger cannot take the orders now, it keeps trying in the background.
 */
export async function carryOver(redis: RedisClient, deploymentId: string, needs: Needs): Promise<Running> {
  const left = new Set(oldShards(deploymentId));
  const attempt = async (signal: AbortSignal): Promise<void> => {
    const commit: Commit = async (saleId, requests) => {
      // A quarantine gives them no result, so their keys must stay.
      if (needs.quarantine.active) throw new BusyError('pending requests wait for the end of the quarantine');
      await settle(needs, saleId, requests.map(fromPlainRequest), signal);
    };
    // In a Cluster the shards fail apart, and one that is away must not hold up the others.
    const checks = await Promise.allSettled(
      [...left].map(async (shard) => {
        if ((await redis.exists(shard.stream, shard.sales, shard.relayed)) > 0) return [shard];
        left.delete(shard);
        return [];
      }),
    );
    const used = checks.flatMap((check) => (check.status === 'fulfilled' ? check.value : []));
    for (const shard of used) {
      await emptyStream(redis, shard, commit);
      await emptyGates(redis, shard, commit);
      await redis.unlink(shard.stream, shard.relayed);
      left.delete(shard);
    }
    if (used.length > 0)
      needs.log.info('committed the requests in the Redis keys of the last release, and removed them');
  };
  // An outage must not hold up the start, because only a started process notices that it has ended.
  const outage = new AbortController();
  const checking = setInterval(() => needs.database.state === 'up' || outage.abort(), CHECK_EVERY_MS);
  // The loop reports a failure that lasts.
  await attempt(outage.signal).catch(() => {});
  clearInterval(checking);
  if (left.size === 0) return { stop: async () => {} };
  return loop('carry-over', RETRY_MS, needs.log, attempt);
}

async function emptyStream(redis: RedisClient, { stream }: OldShard, commit: Commit): Promise<void> {
  for (;;) {
    const page = await redis.xrange(stream, '-', '+', 'COUNT', MESSAGES_PER_PAGE);
    if (page.length === 0) return;
    const messages = page.map(([, fields]) => readOldMessage(fields));
    await Promise.all(messages.map(({ saleId, requests }) => commit(saleId, requests)));
    await redis.xdel(stream, ...page.map(([id]) => id));
  }
}

/** A reservation can outlive its message, which may be in a broker or lost. */
async function emptyGates(redis: RedisClient, shard: OldShard, commit: Commit): Promise<void> {
  for (const saleId of await redis.smembers(shard.sales)) {
    let cursor = '0';
    do {
      const [next, flat] = await redis.hscan(shard.reservations(saleId), cursor, 'COUNT', RESERVATIONS_PER_PAGE);
      await commit(saleId, flat.filter((_, index) => index % 2 === 1).map(readOldReservation));
      cursor = next;
    } while (cursor !== '0');
    await redis.unlink(...shard.gate(saleId));
    await redis.srem(shard.sales, saleId);
  }
}
