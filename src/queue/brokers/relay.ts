import {
  type OrdersRecord,
  ordersRecordValue,
  parseOrdersRecord,
  type RequestsRecord,
} from '../../formats/broker-record.ts';
import { admissionTimeOf, type Message } from '../../formats/request.ts';
import { Batcher } from '../../platform/batcher.ts';
import { BusyError } from '../../platform/errors.ts';
import { loop, type Running, together } from '../../platform/loop.ts';
import type { RedisClient } from '../../platform/redis/connection.ts';
import { fromShards } from '../../platform/redis/connection.ts';
import { type Keys, SHARDS, shardOf } from '../../platform/redis/keys.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Backlog, Handler, OrderQueue } from '../queue.ts';
import type { Broker } from './broker.ts';

/** With the longest ids, requests with this many lines in all still fit in a record. */
const LINES_PER_RECORD = 600;
const PROBE_EVERY_MS = 3_000;

const UNFINISHED = `#!lua flags=no-writes
local oldest, time = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2], redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
return { redis.call('ZCARD', KEYS[1]), oldest and now - oldest or 0, now }`;

export interface RelayParts {
  /** The stream that the gate writes, which is now the broker's outbox. */
  stream: OrderQueue;
  broker: Broker;
  redis: RedisClient;
  keys: Keys;
  deploymentId: string;
  log: Log;
}

/**
 * A broker as the order queue. A message leaves the stream only once the broker has it.
 *
 * The backlog is kept in Redis, because RocketMQ cannot report one and Kafka's has no age. That is bookkeeping only:
 * if it is lost or wrong, no request is.
 */
export class RelayedQueue implements OrderQueue {
  readonly #parts: RelayParts;
  /** The records that this process is handling, and their shards. */
  readonly #inFlight = new Map<Promise<void>, number>();

  constructor(parts: RelayParts) {
    this.#parts = parts;
  }

  consume(handler: Handler): Running {
    const { stream, broker, log } = this.#parts;
    let stopping = false;
    // The messages that gather during one send go in the next together, so that batches stay large.
    const outgoing = new Batcher<Message, void>({
      maxBatch: LINES_PER_RECORD,
      maxRunning: SHARDS.length,
      maxWaiting: Number.POSITIVE_INFINITY,
      run: async (saleId, messages) => {
        // A silent broker would hold up the stop for a timeout a batch. What is unsent stays in the stream.
        if (stopping) throw new BusyError('the relay is stopping');
        await this.#relay(saleId, messages);
        return [];
      },
    });
    const running = together([
      stream.consume((message) => outgoing.submit(message.saleId, message)),
      broker.consume((value) => this.#receive(value, handler)),
      loop('probes', PROBE_EVERY_MS, log, () => this.#probe()),
    ]);
    return {
      stop: () => {
        stopping = true;
        return running.stop();
      },
    };
  }

  async backlog(): Promise<Backlog> {
    // The stream first: a message is marked before it leaves the stream, so this order misses none.
    const waiting = await this.#parts.stream.backlog();
    const relayed = await this.#unfinished();
    return {
      messages: relayed.reduce((sum, [count]) => sum + count, waiting.messages),
      agesMs: relayed.map(([, ageMs], shard) => Math.max(ageMs, waiting.agesMs[shard] ?? 0)),
    };
  }

  async #relay(saleId: string, messages: readonly Message[]): Promise<void> {
    const { redis, keys, log } = this.#parts;
    const marks = messages.flatMap(({ id }) => [admissionTimeOf(id), id]);
    // A full Redis refuses the marks, and is only emptied if the messages move on.
    await redis.zadd(keys.sale(saleId).relayed, ...marks).catch(() => {});
    const records = toRecords(saleId, messages);
    await Promise.all(records.map((record) => this.#send(shardOf(saleId), record))).catch(async (err: unknown) => {
      log.warn({ err, saleId }, 'the broker did not take a message, which stays in the stream');
      // It counts as backlog there.
      await redis.zrem(keys.sale(saleId).relayed, ...messages.map(({ id }) => id)).catch(() => {});
      throw err;
    });
  }

  #send(shard: number, record: OrdersRecord): Promise<void> {
    const value = ordersRecordValue(this.#parts.deploymentId, record);
    return this.#parts.broker.send('orders', { shard, key: 'probe' in record ? '' : record.saleId, value });
  }

  async #receive(value: string, handler: Handler): Promise<void> {
    const { redis, keys, deploymentId, log } = this.#parts;
    const record = parseOrdersRecord(deploymentId, value);
    if (record === undefined) {
      log.warn('skipped a record on the orders topic that this deployment did not write');
    } else if ('probe' in record) {
      const { shard, before } = record.probe;
      // Records that came before the probe may still be waiting for the ledger. They keep their marks until they commit.
      const ahead = [...this.#inFlight].filter(([, of]) => of === shard).map(([handling]) => handling);
      if ((await Promise.allSettled(ahead)).some(({ status }) => status === 'rejected')) return;
      await redis.zremrangebyscore(keys.shard(shard).relayed, '-inf', before).catch(() => {});
    } else {
      const { saleId, messages, requests } = record;
      const handling = handler({ id: messages[0] ?? '', saleId, requests });
      this.#inFlight.set(handling, shardOf(saleId));
      await handling.finally(() => this.#inFlight.delete(handling));
      await redis.zrem(keys.sale(saleId).relayed, ...messages).catch(() => {});
    }
  }

  /** A mark whose message the broker lost would count as backlog for ever. A probe that comes through clears it. */
  async #probe(): Promise<void> {
    const probes = (await this.#unfinished()).map(([, ageMs, now], shard) => {
      const probe = { shard, before: now - PROBE_EVERY_MS };
      return ageMs > PROBE_EVERY_MS ? this.#send(shard, { probe }) : undefined;
    });
    await Promise.all(probes);
  }

  #unfinished(): Promise<[count: number, ageMs: number, now: number][]> {
    const { redis, keys } = this.#parts;
    return fromShards<[number, number, number]>(
      [0, 0, 0],
      (shard) => redis.eval(UNFINISHED, 1, keys.shard(shard).relayed) as Promise<never>,
    );
  }
}

/** A message of baskets may be too large for one record. Each of its records then names it. */
export function toRecords(saleId: string, messages: readonly Message[]): RequestsRecord[] {
  const records: RequestsRecord[] = [];
  let room = 0;
  const makeRoom = (lines: number): void => {
    if (lines <= room) return;
    records.push({ saleId, messages: [], requests: [] });
    room = LINES_PER_RECORD;
  };
  for (const { id, requests } of messages) {
    makeRoom(requests.reduce((sum, { lines }) => sum + lines.length, 0));
    for (const request of requests) {
      makeRoom(request.lines.length);
      const record = records.at(-1) as RequestsRecord;
      if (record.messages.at(-1) !== id) record.messages.push(id);
      record.requests.push(request);
      room -= request.lines.length;
    }
  }
  return records;
}
