import type { Running } from '../support/loop.ts';
import type { RedisClient } from './connection.ts';

/** Tells other instances at once that a sale has a new entry. A ring may be lost: it only hurries the next tick. */
export class Bell {
  readonly #redis: RedisClient;
  readonly #connect: () => RedisClient;
  readonly #channel: string;

  /** `connect` makes a further client, as one that listens can do nothing else. */
  constructor(redis: RedisClient, connect: () => RedisClient, channel: string) {
    this.#redis = redis;
    this.#connect = connect;
    this.#channel = channel;
  }

  ring(saleId: string, entryId: string): void {
    this.#redis.publish(this.#channel, `${saleId} ${entryId}`).catch(() => {});
  }

  listen(listener: (saleId: string, entryId: string) => void): Running {
    const client = this.#connect();
    client.on('ready', () => client.subscribe(this.#channel).catch(() => {}));
    client.on('message', (_channel: string, message: string) => listener(...(message.split(' ') as [string, string])));
    client.connect().catch(() => {});
    return { stop: async () => client.disconnect() };
  }
}
