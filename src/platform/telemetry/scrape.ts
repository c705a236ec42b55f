// A scrape of a shared port reaches one of the processes, and must still count them all.
import cluster from 'node:cluster';
import { AggregatorRegistry, collectDefaultMetrics, type Registry } from 'prom-client';
import { BusyError } from '../errors.ts';

interface Scrape {
  scrape?: number;
  text?: string;
}

/** In the parent: adds up its children's metrics for whichever of them asks. */
export function answerScrapes(): void {
  const all = new AggregatorRegistry();
  cluster.on('message', async (child, { scrape }: Scrape) => {
    if (scrape === undefined) return;
    const text = await all.clusterMetrics().catch(() => undefined);
    child.send({ scrape, text } satisfies Scrape, () => {});
  });
}

/** Returns the way to read this instance's metrics, with those of the process itself added. */
export function scraperOf(registry: Registry): () => Promise<string> {
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 50 });
  // Gauges that prom-client names like counters, which promtool rejects.
  for (const kind of ['handles', 'requests', 'resources']) registry.removeSingleMetric(`nodejs_active_${kind}_total`);
  if (!cluster.isWorker) return () => registry.metrics();

  AggregatorRegistry.setRegistries([registry]);
  // Making one is what has this process answer its parent.
  new AggregatorRegistry();
  let scrapes = 0;
  return () =>
    new Promise((resolve, reject) => {
      const scrape = ++scrapes;
      const listen = ({ scrape: answered, text }: Scrape): void => {
        if (answered !== scrape) return;
        process.off('message', listen);
        if (text === undefined) reject(new BusyError('not every process gave its metrics in time'));
        else resolve(text);
      };
      process.on('message', listen).send?.({ scrape } satisfies Scrape);
    });
}
