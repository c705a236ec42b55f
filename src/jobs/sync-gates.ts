import type { Engine } from '../engine/engine.ts';
import type { GateSync } from '../engine/sync.ts';
import type { Running } from '../support/loop.ts';
import { forEachSale } from './each-sale.ts';

/** Catches up any gate that a committer left behind, or that Redis lost. */
export function startGateSync(sync: GateSync, { clock, log }: Pick<Engine, 'clock' | 'log'>): Running {
  return forEachSale(
    { name: 'sync', everyMs: 1_000, find: () => sync.outOfStep(clock.now()), work: (saleId) => sync.sync(saleId) },
    log,
  );
}
