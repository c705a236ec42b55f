import { randomUUID } from 'node:crypto';
import { bulkhead } from 'cockatiel';
import type { Engine } from '../../app/engine.ts';
import { loop, type Running } from '../../platform/loop.ts';
import { Dispatcher } from './dispatcher.ts';

type Needs = Pick<Engine, 'database' | 'catalog' | 'clock' | 'watcher' | 'committer' | 'log' | 'metrics' | 'tracing'>;

/** Sends the journals' events to the shop's endpoints. */
export function startWebhooks({ database, catalog, clock, watcher, committer, log, metrics, tracing }: Needs): Running {
  // Each webhook has two loops that write, which bounds the queue.
  const writes = bulkhead(1, Number.POSITIVE_INFINITY);
  const dispatcher = new Dispatcher({
    database,
    log,
    metrics,
    tracing,
    owner: randomUUID(),
    now: clock.now,
    sale: async (saleId) => catalog.get(saleId),
    inTurn: (write) => writes.execute(write),
  });
  const wake = ({ saleId }: { saleId: string }): void => dispatcher.wake(saleId);
  const subscriptions = [watcher.onChange(wake), committer.onEntry(wake)];
  const ticking = loop('webhooks', 1_000, log, () => dispatcher.tick());
  return {
    stop: async () => {
      for (const unsubscribe of subscriptions) unsubscribe();
      await ticking.stop();
      await dispatcher.stop();
    },
  };
}
