import type { Redis } from 'ioredis';
import { NotSentError } from '../errors.ts';
import { isOpen, primaries, REPLY_TIMEOUT_MS, type RedisClient } from './client.ts';

/**
 * A connection for blocking reads of one key. It goes wherever the shared client has found that key's primary, and
 * only once that one is connected: it keeps no map of slots, listens to no sentinel and never connects to a dead server.
 */
export class BlockingConnection {
  readonly #redis: RedisClient;
  readonly #key: string;
  readonly #timeoutMs: number;
  #own: Redis | undefined;
  /** The shared client's socket when this one was opened. Another socket may mean another server. */
  #beside: unknown;

  constructor(redis: RedisClient, key: string, blockMs: number) {
    this.#redis = redis;
    this.#key = key;
    this.#timeoutMs = blockMs + REPLY_TIMEOUT_MS;
  }

  /** To be called before each read, by one caller at a time. */
  async open(): Promise<Redis> {
    const shared = primaries(this.#redis, this.#key).find(isOpen);
    if (!shared) throw new NotSentError('Redis is not connected');
    if (this.#own && isOpen(this.#own) && this.#beside === shared.stream) return this.#own;
    this.close();
    const own = shared.duplicate({
      enableOfflineQueue: false,
      commandTimeout: this.#timeoutMs,
      socketTimeout: this.#timeoutMs,
      retryStrategy: null,
      sentinelRetryStrategy: () => null,
      failoverDetector: false,
    });
    own.on('error', () => {});
    this.#own = own;
    this.#beside = shared.stream;
    await own.connect();
    return own;
  }

  /** Fails the read that is under way. */
  close(): void {
    if (this.#own?.status !== 'end') this.#own?.disconnect();
  }
}
