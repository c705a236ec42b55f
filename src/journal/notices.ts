import { noticeValue, parseNotice } from '../formats/journal.ts';
import type { Running } from '../platform/loop.ts';
import { isOpen, primaries, type RedisClient } from '../platform/redis/client.ts';

const RESUBSCRIBE_MS = 2_000;

/**
 * Tells other instances at once, over Redis pub/sub, that a sale has a new entry. If a notice is lost, their watchers
 * find the entry a moment later.
 */
export class CommitNotices {
  /** Whether this process is subscribed at the moment. */
  listening = false;
  readonly #redis: RedisClient;
  readonly #connect: () => RedisClient;
  readonly #channel: string;

  /** `connect` makes a further client, as one that listens can do nothing else. */
  constructor(redis: RedisClient, connect: () => RedisClient, channel: string) {
    this.#redis = redis;
    this.#connect = connect;
    this.#channel = channel;
  }

  publish(saleId: string, entryId: string, opens: boolean): void {
    // A Cluster passes a message from any node to all, but ioredis would pick the dead ones too.
    const server = primaries(this.#redis).find(isOpen);
    server?.publish(this.#channel, noticeValue(saleId, entryId, opens)).catch(() => {});
  }

  listen(listener: (saleId: string, entryId: string, opens: boolean) => void): Running {
    const client = this.#connect();
    const note = (listening: boolean) => (): void => {
      this.listening = listening;
    };
    const subscribe = (): unknown => client.subscribe(this.#channel).then(note(true), note(false));
    client.on('close', note(false));
    client.on('ready', subscribe);
    // A listener sends nothing else, and would never find out that its server has gone silent.
    const timer = setInterval(subscribe, RESUBSCRIBE_MS);
    client.on('message', (_channel: string, message: string) => listener(...parseNotice(message)));
    client.connect().catch(() => {});
    return {
      stop: async () => {
        clearInterval(timer);
        client.disconnect();
      },
    };
  }
}
