import { loop, type Running } from './loop.ts';
import type { Log } from './telemetry/log.ts';

export interface SaleJob {
  name: string;
  everyMs: number;
  /** The sales that need the work now. */
  find(): Promise<readonly string[]>;
  work(saleId: string, signal: AbortSignal): Promise<unknown>;
}

/** Runs a job for each sale that needs it, side by side, so that a long or stuck one delays no other sale. */
export function forEachSale({ name, everyMs, find, work }: SaleJob, log: Log): Running {
  const underWay = new Map<string, Promise<unknown>>();
  const finding = loop(name, everyMs, log, async (signal) => {
    for (const saleId of await find()) {
      if (underWay.has(saleId)) continue;
      const working = work(saleId, signal)
        .catch((err: unknown) => log.warn({ loop: name, saleId, err }, 'background work failed for a sale'))
        .finally(() => underWay.delete(saleId));
      underWay.set(saleId, working);
    }
  });
  return {
    stop: async () => {
      await finding.stop();
      await Promise.all(underWay.values());
    },
  };
}
