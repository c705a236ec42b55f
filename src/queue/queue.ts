import type { Message } from '../formats/request.ts';
import type { Running } from '../platform/loop.ts';

/** The message is acknowledged when this resolves. If it rejects, or the process dies, the message comes again. */
export type Handler = (message: Message) => Promise<void>;

export interface Backlog {
  /** Messages that no worker has finished. */
  messages: number;
  /** For each shard, how long its oldest such message has waited, or 0. */
  agesMs: number[];
}

/** Carries admitted requests from the gate to a worker, at least once. */
export interface OrderQueue {
  /** Hands over several messages at a time, up to a bound. Stopping waits for those in flight. */
  consume(handler: Handler): Running;
  backlog(): Promise<Backlog>;
}
