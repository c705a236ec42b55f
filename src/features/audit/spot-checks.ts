import type { Engine } from '../../app/engine.ts';
import type { Gate } from '../../gate/gate.ts';
import type { GateSync } from '../../gate/sync.ts';
import { forEachSale } from '../../platform/each-sale.ts';
import { loop, type Running, together } from '../../platform/loop.ts';

/** The shortest time in which every gate is spot-checked. With many sales a round takes longer. */
const ROUND_MS = 5_000;

/** Catches up any gate that a committer left behind or that Redis lost, and looks for one whose values are wrong. */
export function startGateSync(gate: Gate, sync: GateSync, { auditor, log }: Pick<Engine, 'auditor' | 'log'>): Running {
  let round: string[] = [];
  let startedAt = performance.now();
  const checkNext = async (): Promise<void> => {
    if (round.length === 0 && performance.now() - startedAt >= ROUND_MS) {
      startedAt = performance.now();
      round = await gate.sales();
    }
    const saleId = round.pop();
    if (saleId !== undefined) await auditor.spotCheck(saleId);
  };
  return together([
    forEachSale({ name: 'sync', everyMs: 1_000, find: () => sync.survey(), work: (saleId) => sync.sync(saleId) }, log),
    loop('spot checks', 500, log, checkNext),
  ]);
}
