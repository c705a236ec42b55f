import type { Lookup, Verdict } from '../../formats/gate-calls.ts';
import { GATE_BATCH, type Gate, type GatePurchase } from '../../gate/gate.ts';
import { Batcher } from '../../platform/batcher.ts';
import { shardOf } from '../../platform/redis/keys.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { type CheckedRequest, isRefusal } from '../../sale/commands.ts';
import type { FlowControl } from './flow.ts';

const CALLS = { maxBatch: GATE_BATCH, maxRunning: 64, maxWaiting: 20_000 };
/** A busy process has long turns, so this makes its calls fewer and larger. An idle one has no wait. */
const CALLS_PER_TURN = 4;

/** Admission in Redis. The purchases that arrive together share one call for each shard, and the polls one for each sale. */
export class ByGate {
  readonly #admits: Batcher<GatePurchase, Verdict>;
  readonly #lookups: Batcher<string, Lookup>;

  constructor(gate: Gate, flow: FlowControl, metrics: Metrics) {
    this.#admits = new Batcher({
      ...CALLS,
      maxStartsPerTurn: CALLS_PER_TURN,
      run: async (shard, purchases) => {
        const verdicts = await gate.admit(purchases, flow.of(Number(shard)));
        metrics.batchSize.observe('gate', purchases.length);
        for (const verdict of verdicts) metrics.gateOutcomes.add(nameOf(verdict));
        return verdicts;
      },
    });
    this.#lookups = new Batcher({ ...CALLS, run: (saleId, ids) => gate.lookup(saleId, ids) });
  }

  /** After a NotSentError the gate has done nothing. After any other error it may have admitted the request. */
  admit(saleId: string, checked: CheckedRequest): Promise<Verdict> {
    return this.#admits.submit(String(shardOf(saleId)), { saleId, checked });
  }

  lookUp(saleId: string, requestId: string): Promise<Lookup | 'unreachable'> {
    return this.#lookups.submit(saleId, requestId).catch(() => 'unreachable');
  }
}

function nameOf(verdict: Verdict): string {
  if (typeof verdict === 'string') return verdict;
  if (verdict instanceof Error) return 'error';
  return isRefusal(verdict) ? verdict.refused : 'replayed';
}
