import { Cluster, Command, type Redis, type RedisOptions } from 'ioredis';
import type { ClusterTarget } from './url.ts';

type NodeOptions = Omit<RedisOptions, 'replyMapping'>;

const MIN_REFRESH_GAP_MS = 250;
const IDLE_REFRESH_MS = 10_000;
/** Enough for MOVED and then ASK. TRYAGAIN lasts too long to wait for, so the direct path sells meanwhile. */
const MAX_REDIRECTIONS = 3;

/** One connection to each node, and the one map of slots that a process's commands and stream readers share. */
export class ClusterClient extends Cluster {
  #refreshedAt = Number.NEGATIVE_INFINITY;
  #refreshTimer: NodeJS.Timeout | undefined;

  constructor({ hosts, tls, login }: ClusterTarget, each: NodeOptions, retryDelayMs: (attempt: number) => number) {
    super(hosts, {
      lazyConnect: true,
      enableOfflineQueue: false,
      // That check would hold back every shard while one slot has no node.
      enableReadyCheck: false,
      // Zero turns off resending after a lost connection, and waiting for a cluster that is down.
      retryDelayOnFailover: 0,
      retryDelayOnClusterDown: 0,
      retryDelayOnTryAgain: 20,
      maxRedirections: MAX_REDIRECTIONS,
      slotsRefreshInterval: IDLE_REFRESH_MS,
      clusterRetryStrategy: retryDelayMs,
      clusterNodeRetryStrategy: retryDelayMs,
      // Names stay names: certificates are checked against them, and one that does not resolve must not fail the rest.
      dnsLookup: (name, resolved) => resolved(null, name),
      redisOptions: { ...each, ...login, ...(tls && { tls: {} }) },
    });
    this.on('+node', (node: Redis) => this.#adopt(node));
  }

  /** The connection to the node that serves `key`, as far as is known. */
  primaryOf(key: string): Redis | undefined {
    const [address] = this.slots[new Command('exists', [key]).getSlot() as number] ?? [];
    return this.nodes().find(({ options }) => `${options.host}:${options.port}` === address);
  }

  /** ioredis asks for a refresh at every MOVED, without a callback, and opens a connection for each. Those are spaced out. */
  override refreshSlotsCache(callback?: Parameters<Cluster['refreshSlotsCache']>[0]): void {
    if (callback) super.refreshSlotsCache(callback);
    else {
      const waitMs = Math.max(0, this.#refreshedAt + MIN_REFRESH_GAP_MS - performance.now());
      this.#refreshTimer ??= setTimeout(() => this.#refresh(), waitMs).unref();
    }
  }

  #refresh(): void {
    this.#refreshTimer = undefined;
    this.#refreshedAt = performance.now();
    if (this.status !== 'ready') return;
    super.refreshSlotsCache((error) => {
      // No known node answers, and all may have new addresses by now: start again from the hosts in the URL.
      if (error && this.status === 'ready') this.disconnect(true);
    });
  }

  #adopt(node: Redis): void {
    // A node that has not begun to connect would queue commands, whatever the options say.
    node.connect().catch(() => {});
    // A dead primary sends no MOVED, so nothing else would bring news of its successor.
    node.on('reconnecting', () => node.options.readOnly || this.refreshSlotsCache());
    // ioredis drops the promise of its ASKING, so a node that failed just then would end the process.
    const asking = node.asking.bind(node);
    node.asking = () => asking().catch(() => 'OK');
  }
}
