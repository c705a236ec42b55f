import { type Message, parseMessage } from '../formats/request.ts';
import { Batcher } from '../platform/batcher.ts';
import { loop, pause, type Running, together } from '../platform/loop.ts';
import { BlockingConnection } from '../platform/redis/blocking.ts';
import { fromShards, isTurnedAway, type RedisClient } from '../platform/redis/connection.ts';
import { type Keys, SHARDS } from '../platform/redis/keys.ts';
import type { Log } from '../platform/telemetry/log.ts';
import type { Backlog, Handler, OrderQueue } from './queue.ts';
import { Rounds } from './rounds.ts';

const GROUP = 'workers';
// Messages are taken over by their age, whoever holds them, so workers need no names and leave none behind.
const CONSUMER = 'worker';
const BLOCK_MS = 1_000;
const POLL_WHILE_MOVING_MS = 50;
const TAKE_OVER_AFTER_MS = 3_000;
const RENEW_EVERY_MS = 1_000;
const MESSAGES_PER_READ = 32;
/** Messages are small when many sales are open. Reading goes on up to this many requests, so that they commit together. */
const REQUESTS_PER_STEP = 1_000;
/** Per shard: enough to fill the next two transactions while one commits. */
const MAX_REQUESTS_IN_FLIGHT = 3_000;

const OLDEST_AGE = `#!lua flags=no-writes
local oldest, time = redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 1)[1], redis.call('TIME')
return oldest and time[1] * 1000 + math.floor(time[2] / 1000) - string.match(oldest[1], '%d+') or 0`;

type StreamEntry = [id: string, fields: string[] | null];

export interface StreamOptions {
  redis: RedisClient;
  keys: Keys;
  log: Log;
}

export class RedisStreamQueue implements OrderQueue {
  readonly #options: StreamOptions;

  constructor(options: StreamOptions) {
    this.#options = options;
  }

  // A message's id begins with the time at which Redis took it.
  async backlog(): Promise<Backlog> {
    const { redis, keys } = this.#options;
    const shards = await fromShards({ length: 0, ageMs: 0 }, async (shard) => {
      const { stream } = keys.shard(shard);
      const length = await redis.xlen(stream);
      if (length === 0) return { length, ageMs: 0 };
      return { length, ageMs: Number(await redis.eval(OLDEST_AGE, 1, stream)) };
    });
    return { messages: shards.reduce((sum, { length }) => sum + length, 0), agesMs: shards.map(({ ageMs }) => ageMs) };
  }

  consume(handler: Handler): Running {
    const { redis } = this.#options;
    const acks = new Batcher<string, void>({
      maxBatch: 1_000,
      maxRunning: SHARDS.length,
      maxWaiting: Number.POSITIVE_INFINITY,
      // Deleting comes first: Redis drops a deleted message from the pending list, but nothing would delete one that
      // was only acknowledged. So the stream holds exactly the work that is not done.
      run: async (stream, ids) => {
        await Promise.all([redis.xdel(stream, ...ids), redis.xack(stream, GROUP, ...ids)]);
        return [];
      },
    });
    const shared = { handler, acks, rounds: new Rounds() };
    return together(SHARDS.map((shard) => new ShardReader(this.#options, shard, shared).start()));
  }
}

/** What the readers of one consumer have in common. */
interface Shared {
  handler: Handler;
  acks: Batcher<string, void>;
  rounds: Rounds;
}

/** Each shard has a connection of its own, because one read cannot span Cluster slots and a full shard must not stall the rest. */
class ShardReader {
  readonly #redis: RedisClient;
  readonly #reader: BlockingConnection;
  readonly #stream: string;
  readonly #log: Log;
  readonly #shared: Shared;
  readonly #inFlight = new Map<string, Promise<void>>();
  #requestsInFlight = 0;
  #onRoom: () => void = () => {};
  #claimFrom = '0';
  #claimAt = 0;

  constructor({ redis, keys, log }: StreamOptions, shard: number, shared: Shared) {
    this.#redis = redis;
    this.#stream = keys.shard(shard).stream;
    this.#reader = new BlockingConnection(redis, this.#stream, BLOCK_MS);
    this.#log = log.child({ shard });
    this.#shared = shared;
  }

  start(): Running {
    const reading = loop('queue', 0, this.#log, () => this.#step());
    const renewing = setInterval(() => this.#setIdleTime([...this.#inFlight.keys()], 0), RENEW_EVERY_MS);
    return {
      stop: async () => {
        const held = [...this.#inFlight.keys()];
        const stopped = reading.stop();
        this.#reader.close();
        await stopped;
        await Promise.all(this.#inFlight.values());
        clearInterval(renewing);
        // Those that were not finished can be taken over at once. Redis ignores the others, which are deleted.
        await this.#setIdleTime(held, TAKE_OVER_AFTER_MS);
      },
    };
  }

  /** If this fails, a message is handled twice or a little later, and no harm is done. */
  async #setIdleTime(ids: string[], idleMs: number): Promise<void> {
    if (ids.length === 0) return;
    // The types of ioredis's `xclaim` demand an option that Redis does not.
    const args = [this.#stream, GROUP, CONSUMER, 0, ...ids, 'IDLE', idleMs, 'JUSTID'];
    await this.#redis.call('xclaim', args).catch(() => {});
  }

  async #step(): Promise<void> {
    if (this.#requestsInFlight >= MAX_REQUESTS_IN_FLIGHT) {
      await new Promise<void>((resolve) => {
        this.#onRoom = resolve;
      });
      return;
    }
    try {
      const { messages, isBehind } = await this.#gather();
      for (const message of messages) this.#inFlight.set(message.id, this.#handle(message));
      if (messages.length > 0 && !isBehind) await this.#shared.rounds.join(messages);
    } catch (error) {
      // The group is missing at first, and again after a flush. It starts from 0, so that it misses no message.
      if (!/^(NOGROUP|UNBLOCKED)/.test((error as Error).message)) throw error;
      await this.#redis.xgroup('CREATE', this.#stream, GROUP, '0', 'MKSTREAM').catch((raced: Error) => {
        if (!raced.message.startsWith('BUSYGROUP')) throw raced;
      });
    }
  }

  async #gather(): Promise<{ messages: Message[]; isBehind: boolean }> {
    const messages: Message[] = [];
    let requests = 0;
    let entries = performance.now() >= this.#claimAt ? await this.#takeOver() : await this.#read();
    for (;;) {
      for (const [id, fields] of entries) {
        if (!fields || this.#inFlight.has(id)) continue;
        const message = parseMessage(id, fields);
        messages.push(message);
        requests += message.requests.length;
      }
      const isBehind = entries.length === MESSAGES_PER_READ;
      if (!isBehind || requests >= REQUESTS_PER_STEP) return { messages, isBehind };
      // What was read must be handled in any case. A lasting failure comes again with the next step.
      entries = await this.#readFrom(this.#redis).catch(() => []);
    }
  }

  async #read(): Promise<StreamEntry[]> {
    try {
      return await this.#readFrom(await this.#reader.open(), BLOCK_MS);
    } catch (error) {
      if (!isTurnedAway(error as Error)) throw error;
      // The shared client follows MOVED and ASK and learns the slot's new node, but must not be blocked.
      const entries = await this.#readFrom(this.#redis);
      if (entries.length === 0) await pause(POLL_WHILE_MOVING_MS);
      return entries;
    }
  }

  async #readFrom(redis: RedisClient, blockMs?: number): Promise<StreamEntry[]> {
    const group = ['GROUP', GROUP, CONSUMER, 'COUNT', MESSAGES_PER_READ] as const;
    const streams = ['STREAMS', this.#stream, '>'] as const;
    const reply = await (blockMs === undefined
      ? redis.xreadgroup(...group, ...streams)
      : redis.xreadgroup(...group, 'BLOCK', blockMs, ...streams));
    return (reply as [string, StreamEntry[]][] | null)?.[0]?.[1] ?? [];
  }

  async #takeOver(): Promise<StreamEntry[]> {
    // biome-ignore format: one Redis command
    const reply = await this.#redis.xautoclaim(this.#stream, GROUP, CONSUMER, TAKE_OVER_AFTER_MS, this.#claimFrom, 'COUNT', MESSAGES_PER_READ);
    const [next, entries] = reply as [string, StreamEntry[]];
    this.#claimFrom = next;
    if (next === '0-0') this.#claimAt = performance.now() + BLOCK_MS;
    return entries;
  }

  async #handle(message: Message): Promise<void> {
    const { id } = message;
    const { handler, acks } = this.#shared;
    this.#requestsInFlight += message.requests.length;
    try {
      await handler(message);
      await acks.submit(this.#stream, id).catch((err) => this.#log.warn({ err }, 'a message was not acknowledged'));
    } catch {
      // It stays pending, and is taken over like a dead worker's. The handler reports its own failures.
    }
    this.#requestsInFlight -= message.requests.length;
    this.#inFlight.delete(id);
    this.#onRoom();
  }
}
