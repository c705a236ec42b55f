import type { Engine } from '../engine/engine.ts';
import type { GateSync } from '../engine/sync.ts';
import { loop, type Running } from '../support/loop.ts';

const EVERY_MS = 1_000;

/** Catches up any gate that a committer left behind, or that Redis lost. */
export function startGateSync(sync: GateSync, { clock, log }: Pick<Engine, 'clock' | 'log'>): Running {
  const underWay = new Set<string>();
  return loop('sync', EVERY_MS, log, async () => {
    for (const saleId of await sync.outOfStep(clock.now())) {
      if (underWay.has(saleId)) continue;
      underWay.add(saleId);
      // Not awaited: one long rebuild must not delay the checks of the other sales.
      void sync
        .sync(saleId)
        .catch((err: unknown) => log.warn({ err, saleId }, 'a gate could not be synced'))
        .finally(() => underWay.delete(saleId));
    }
  });
}
