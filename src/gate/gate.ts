import { counterField, type GatePosition, POSITION_FIELDS, parsePosition, parseResult } from '../formats/gate.ts';
import { entriesArgument, type Lookup, parseAnswers, requestsArgument, type Verdict } from '../formats/gate-calls.ts';
import { parseReservation } from '../formats/request.ts';
import { Breaker } from '../platform/breaker.ts';
import { BusyError, NotSentError } from '../platform/errors.ts';
import { fromShards, isTurnedAway, isUsable, type RedisClient } from '../platform/redis/connection.ts';
import type { Keys } from '../platform/redis/keys.ts';
import type { CheckedRequest } from '../sale/commands.ts';
import type { Cursor, Entry } from '../sale/entry.ts';
import type { Request, Result } from '../sale/model.ts';
import { keysFor, loadScripts, type RunScript, type ScriptName } from './scripts.ts';

/** Requests in one call. Small enough that a script never holds Redis for long. */
export const GATE_BATCH = 256;
const SCAN = 1_000;

/** When and how fast purchases may come. */
export interface Flow {
  /** The ledger's time, by which the sale opens and ends. Redis's own clock may be wrong. */
  now: number;
  requests: number;
  windowMs: number;
  perSecond: number;
  burst: number;
  /**
   * The store that can take no more work now. A buyer who would have won is then answered `busy`. If the queue is
   * full but has nothing from this sale, the purchase takes the direct path instead.
   */
  full: 'queue' | 'ledger' | false;
}

export interface GatePurchase {
  saleId: string;
  checked: CheckedRequest;
}

export interface AgedReservation {
  request: Request;
  ageMs: number;
}

export interface Sample {
  size: number;
  values: Map<string, string>;
}

export interface Inspection {
  position: GatePosition;
  rules: string | undefined;
  items: Map<string, string>;
  holdings: Sample;
  results: Sample;
  reservations: Sample;
  reserved: Sample;
}

/** The calls that reach a sale's gate in Redis. Any failure is a BusyError, after which the call may have run. */
export class Gate {
  /** Guards `admit` alone. A Redis that is too full to admit can still be synced, and still answers polls. */
  readonly breaker = new Breaker('Redis');
  onScript: (name: ScriptName, ms: number) => void = () => {};
  readonly #redis: RedisClient;
  readonly #keys: Keys;
  readonly #run: RunScript;

  constructor(redis: RedisClient, keys: Keys) {
    this.#redis = redis;
    this.#keys = keys;
    this.#run = loadScripts(redis);
  }

  /** False when a call could not even be sent. */
  get reachable(): boolean {
    return isUsable(this.#redis);
  }

  /** One call for purchases in any sales of one shard. The verdicts are in the order of the purchases. */
  async admit(purchases: readonly GatePurchase[], flow: Flow): Promise<Verdict[]> {
    const bySale = groupBySale(purchases);
    const { stream } = this.#keys.sale((purchases[0] as GatePurchase).saleId);
    // Outside the breaker, which one dead Cluster node would otherwise open for the sales on all the others.
    if (this.reachable && !isUsable(this.#redis, stream)) {
      throw new NotSentError("the sale's Redis node is not connected");
    }
    const [keys, args] = [[stream], [JSON.stringify(flow)]];
    const ids: string[] = [];
    for (const [saleId, { requests }] of bySale) {
      keys.push(...keysFor('admit', this.#keys.sale(saleId)));
      args.push(saleId, requestsArgument(requests));
      for (const { request } of requests) ids.push(request.id);
    }
    const answers = await this.breaker.run(async () => {
      const parsed = parseAnswers(ids, await this.#timed<string>('admit', keys, args)) as Verdict[];
      // Then the call as a whole has failed, and the breaker must count it.
      if (parsed.every((verdict) => verdict instanceof Error)) throw parsed[0];
      return parsed;
    });
    const verdicts = new Array<Verdict>(purchases.length);
    let next = 0;
    for (const { indexes } of bySale.values())
      for (const index of indexes) verdicts[index] = answers[next++] as Verdict;
    return verdicts;
  }

  async lookup(saleId: string, ids: string[]): Promise<Lookup[]> {
    return parseAnswers(ids, await this.#script<string>('lookup', saleId, ids)) as Lookup[];
  }

  /** Available less reserved, in the lowest counter of each SKU. Null while the gate is not in step. */
  onOffer(saleId: string, skus: string[]): Promise<number[] | null> {
    return this.#script('offer', saleId, skus);
  }

  /** The units that are reserved, for each of these counters. */
  async reserved(saleId: string, names: readonly string[]): Promise<Map<string, number>> {
    const fields = names.map(counterField);
    const units = await this.#call(() => this.#redis.hmget(this.#keys.sale(saleId).reserved, ...fields));
    return new Map(names.map((name, index) => [name, Number(units[index] ?? 0)]));
  }

  /** Applies consecutive entries, all or none. The gate becomes ready when it reaches `headId`, the journal's head. */
  async apply(saleId: string, entries: readonly Entry[], headId?: string): Promise<GatePosition> {
    const args = [saleId, headId ?? '', entriesArgument(entries)];
    return parsePosition(await this.#script<(string | number)[]>('apply', saleId, args));
  }

  async wipe(saleId: string, seen: Cursor | 'anywhere', mode: 'rebuild' | 'retire' | 'forget'): Promise<boolean> {
    return (await this.#script<number>('wipe', saleId, [saleId, seen === 'anywhere' ? seen : seen.id, mode])) === 1;
  }

  /** Takes a buyer out of the sale's rate counters. */
  async forgetAttempts(saleId: string, buyerId: string): Promise<void> {
    const { attempts0, attempts1 } = this.#keys.sale(saleId);
    await this.#call(() => Promise.all([attempts0, attempts1].map((key) => this.#redis.hdel(key, buyerId))));
  }

  async position(saleId: string): Promise<GatePosition> {
    const { state } = this.#keys.sale(saleId);
    return parsePosition(await this.#call(() => this.#redis.hmget(state, ...POSITION_FIELDS)));
  }

  /** A page of the reservations, each with its age by Redis's clock. The cursor starts and ends at `0`. */
  async reservations(saleId: string, cursor: string): Promise<{ next: string; found: AgedReservation[] }> {
    const [next, flat, now] = await this.#script<[string, string[], number]>('pending', saleId, [cursor, String(SCAN)]);
    const records = [...toMap(flat).values()].map(parseReservation);
    return { next, found: records.map(({ admittedAt, request }) => ({ request, ageMs: now - admittedAt })) };
  }

  /** A page of the results. The cursor starts and ends at `0`. */
  async results(saleId: string, cursor: string): Promise<{ next: string; found: Result[] }> {
    const { results } = this.#keys.sale(saleId);
    const [next, flat] = await this.#call(() => this.#redis.hscan(results, cursor, 'COUNT', SCAN));
    return { next, found: [...toMap(flat)].map(([id, value]) => parseResult(id, value)) };
  }

  /** The sales that have a gate, in the shards that answer. */
  async sales(): Promise<string[]> {
    const members = (shard: number): Promise<string[]> => this.#redis.smembers(this.#keys.shard(shard).sales);
    return (await this.#call(() => fromShards([], members))).flat();
  }

  async inspect(saleId: string, sampleSize: number): Promise<Inspection> {
    type Sampled = [size: number, flat: string[]];
    type Reply = [string[], string[], Sampled, Sampled, Sampled, Sampled];
    const reply = await this.#script<Reply>('inspect', saleId, [String(sampleSize)]);
    const sample = ([size, flat]: Sampled): Sample => ({ size, values: toMap(flat) });
    const state = toMap(reply[0]);
    return {
      position: parsePosition(POSITION_FIELDS.map((field) => state.get(field))),
      rules: state.get('rules'),
      items: toMap(reply[1]),
      holdings: sample(reply[2]),
      results: sample(reply[3]),
      reservations: sample(reply[4]),
      reserved: sample(reply[5]),
    };
  }

  #script<T>(name: ScriptName, saleId: string, args: string[]): Promise<T> {
    return this.#timed(name, keysFor(name, this.#keys.sale(saleId)), args);
  }

  async #timed<T>(name: ScriptName, keys: string[], args: string[]): Promise<T> {
    const startedAt = performance.now();
    const reply = await this.#call(() => this.#run(name, keys, args) as Promise<T>);
    this.onScript(name, performance.now() - startedAt);
    return reply;
  }

  async #call<T>(command: () => Promise<T>): Promise<T> {
    if (!this.reachable) throw new NotSentError('Redis is not connected');
    try {
      return await command();
    } catch (cause) {
      // Redis turns a script away for want of memory before it runs any of it.
      if ((cause as Error).message.startsWith('OOM')) throw new NotSentError('Redis is full', { cause });
      if (isTurnedAway(cause as Error)) throw new NotSentError('the slot is moving or has no node', { cause });
      throw new BusyError('Redis is unavailable', { cause });
    }
  }
}

/** One sale's requests, and where they stood among the purchases of a call. */
interface SaleGroup {
  requests: CheckedRequest[];
  indexes: number[];
}

function groupBySale(purchases: readonly GatePurchase[]): Map<string, SaleGroup> {
  const bySale = new Map<string, SaleGroup>();
  purchases.forEach(({ saleId, checked }, index) => {
    const group = bySale.get(saleId) ?? { requests: [], indexes: [] };
    group.requests.push(checked);
    group.indexes.push(index);
    bySale.set(saleId, group);
  });
  return bySale;
}

function toMap(flat: readonly string[]): Map<string, string> {
  const map = new Map<string, string>();
  for (let at = 0; at < flat.length; at += 2) map.set(flat[at] as string, flat[at + 1] as string);
  return map;
}
