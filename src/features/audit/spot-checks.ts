import type { Gate } from '../../gate/gate.ts';
import { loop, type Running } from '../../platform/loop.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Auditor } from './auditor.ts';

/** The shortest time in which every gate is checked. With many sales a round takes longer. */
const ROUND_MS = 5_000;

/** Compares a sample of one gate after another with the ledger, to find a gate whose values are wrong. */
export function startSpotChecks(gate: Gate, auditor: Auditor, log: Log): Running {
  let round: string[] = [];
  let startedAt = performance.now();
  return loop('spot checks', 500, log, async () => {
    if (round.length === 0 && performance.now() - startedAt >= ROUND_MS) {
      startedAt = performance.now();
      round = await gate.sales();
    }
    const saleId = round.pop();
    if (saleId !== undefined) await auditor.spotCheck(saleId);
  });
}
