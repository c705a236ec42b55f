import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';

/**
 * Part of every key's name. A release that changes what Redis holds raises it, so the gates are rebuilt from the
 * journals and no value is read in the wrong format. gate/carry-over.ts empties the keys of the format before.
 */
const REDIS_FORMAT = 2;

/** A sale's keys and its stream share one shard, which is one Redis Cluster hash tag. */
export const SHARDS: readonly number[] = Array.from({ length: 16 }, (_, shard) => shard);

export function shardOf(saleId: string): number {
  return crc32(saleId) % SHARDS.length;
}

export interface ShardKeys {
  /** Stream of admitted requests. */
  stream: string;
  /** Sorted set, by time of admission, of the messages that have gone to a broker and are not yet done with. */
  relayed: string;
  /** Set of the sales that have a gate here. */
  sales: string;
}

/** All hashes. The first four are copies of the journal's values; the rest are the gate's own. */
export interface SaleKeys extends ShardKeys {
  /** Position in the journal, readiness, the sale's rules and its token bucket. */
  state: string;
  /** SKU → `available limit`. */
  items: string;
  /** Buyer → packed holding. */
  holdings: string;
  /** Request id → packed result. */
  results: string;
  /** Request id → `admittedAt`, a tab, and the request's line. */
  reservations: string;
  /** Sums of the reservations: `s<sku>` → units, and `b<buyer>` → JSON of units by SKU. */
  reserved: string;
  /** Buyer → recent attempts. The two take turns, a window each, and expire by themselves. */
  attempts0: string;
  attempts1: string;
}

/** The one place that names keys. Only sale ids, whose characters are few, become part of a name. */
export class Keys {
  readonly #prefix: string;
  readonly #sales = new LRUCache<string, SaleKeys>({ max: 1_000, memoMethod: (saleId) => this.#name(saleId) });

  constructor(deploymentId: string) {
    this.#prefix = `spillway:${deploymentId}:v${REDIS_FORMAT}`;
  }

  shard(shard: number): ShardKeys {
    const tag = this.#tag(shard);
    return { stream: `${tag}:orders`, relayed: `${tag}:relayed`, sales: `${tag}:sales` };
  }

  /** The channel on which commits are announced. */
  get commits(): string {
    return `${this.#prefix}:commits`;
  }

  sale(saleId: string): SaleKeys {
    return this.#sales.memo(saleId);
  }

  #name(saleId: string): SaleKeys {
    const shard = shardOf(saleId);
    const base = `${this.#tag(shard)}:sale:${saleId}`;
    return {
      ...this.shard(shard),
      state: `${base}:state`,
      items: `${base}:items`,
      holdings: `${base}:holdings`,
      results: `${base}:results`,
      reservations: `${base}:reservations`,
      reserved: `${base}:reserved`,
      attempts0: `${base}:attempts0`,
      attempts1: `${base}:attempts1`,
    };
  }

  #tag(shard: number): string {
    return `${this.#prefix}:{shard${shard}}`;
  }
}
