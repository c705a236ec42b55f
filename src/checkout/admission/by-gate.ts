import type { Lookup, Verdict } from '../../formats/gate-calls.ts';
import { GATE_BATCH, type Gate } from '../../gate/gate.ts';
import { Batcher } from '../../platform/batcher.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { type CheckedRequest, isRefusal } from '../../sale/commands.ts';
import type { FlowControl } from './flow.ts';

const CALLS = { maxBatch: GATE_BATCH, maxRunning: 64, maxWaiting: 20_000 };

/** Admission in Redis. The purchases that arrive together for one sale share one call, and so do the polls. */
export class ByGate {
  readonly #admits: Batcher<CheckedRequest, Verdict>;
  readonly #lookups: Batcher<string, Lookup>;

  constructor(gate: Gate, flow: FlowControl, metrics: Metrics) {
    this.#admits = new Batcher({
      ...CALLS,
      run: async (saleId, requests) => {
        const verdicts = await gate.admit(saleId, requests, flow.of(saleId));
        metrics.batchSize.observe('gate', requests.length);
        for (const verdict of verdicts) metrics.gateOutcomes.add(nameOf(verdict));
        return verdicts;
      },
    });
    this.#lookups = new Batcher({ ...CALLS, run: (saleId, ids) => gate.lookup(saleId, ids) });
  }

  /** After a NotSentError the gate has done nothing. After any other error it may have admitted the request. */
  admit(saleId: string, checked: CheckedRequest): Promise<Verdict> {
    return this.#admits.submit(saleId, checked);
  }

  lookUp(saleId: string, requestId: string): Promise<Lookup | 'unreachable'> {
    return this.#lookups.submit(saleId, requestId).catch(() => 'unreachable');
  }
}

function nameOf(verdict: Verdict): string {
  if (typeof verdict === 'string') return verdict;
  return isRefusal(verdict) ? verdict.refused : 'replayed';
}
