import { randomUUID } from 'node:crypto';
import type { Engine } from '../../app/engine.ts';
import { follow } from '../../journal/read.ts';
import { forEachSale } from '../../platform/each-sale.ts';
import type { Running } from '../../platform/loop.ts';
import { shardOf } from '../../platform/redis/keys.ts';
import type { Broker } from '../../queue/brokers/broker.ts';
import { recordsOf } from './records.ts';
import { type Lease, leaseCursor, salesToPublish } from './store.ts';

const LEASE_MS = 10_000;

/** Publishes results and stock returns for the shop's own consumers, at least once. The cursor moves after the broker's acknowledgement. */
export function startTopics(broker: Broker, engine: Pick<Engine, 'database' | 'catalog' | 'clock' | 'log'>): Running {
  const { database, catalog, clock, log } = engine;
  const owner = randomUUID();
  const lease = (): Lease => ({ owner, now: clock.now(), until: clock.now() + LEASE_MS });
  const work = async (saleId: string, signal: AbortSignal): Promise<void> => {
    const sale = await catalog.get(saleId);
    const cursor = sale && (await leaseCursor(database, saleId, lease()));
    if (sale === undefined || cursor === undefined) return;
    await follow(database, saleId, cursor, async (page) => {
      signal.throwIfAborted();
      for (const { topic, value } of recordsOf(sale, page.entries)) {
        await broker.send(topic, { shard: shardOf(saleId), key: saleId, value });
      }
      if (!(await leaseCursor(database, saleId, lease(), page.cursor)))
        throw new Error('another scheduler has taken over');
      return undefined;
    });
  };
  return forEachSale(
    { name: 'topics', everyMs: 500, find: () => salesToPublish(database, owner, clock.now()), work },
    log,
  );
}
