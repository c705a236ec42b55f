import type { Running } from '../../platform/loop.ts';
import type { Log } from '../../platform/telemetry/log.ts';

export const TOPICS = ['orders', 'stock-returns', 'results'] as const;
export type Topic = (typeof TOPICS)[number];

/** Below the limits that Kafka and RocketMQ have by default. */
export const MAX_RECORD_BYTES = 900_000;

export interface BrokerRecord {
  /** Records of one shard go to one partition, where the broker lets a producer choose. */
  shard: number;
  /** The sale's id. */
  key: string;
  /** JSON. */
  value: string;
}

export interface BrokerOptions {
  url: string;
  deploymentId: string;
  log: Log;
}

/** What Spillway needs of Kafka or RocketMQ. Each connects when it can: a broker that is away does not stop the start. */
export interface Broker {
  /** Resolves once the broker has acknowledged the record durably. Rejects, within a bound, if it has not. */
  send(topic: Topic, record: BrokerRecord): Promise<void>;
  /**
   * Hands over the records of the orders topic, many at a time and at least once. A record is acknowledged only after
   * `handle` has resolved; if that rejects, it comes again.
   */
  consume(handle: (value: string) => Promise<void>): Running;
  close(): Promise<void>;
}
