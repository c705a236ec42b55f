import type { Result } from '../api/orders.ts';
import { SpillwayError } from './error.ts';
import { backoffMs, sleep } from './timing.ts';
import type { Transport } from './transport.ts';

/** Most orders are committed by then. */
const FIRST_POLL_MS = 150;
const POLL_EVERY_MS = 1_000;

export type FinalResult = Exclude<Result, { status: 'PROCESSING' }>;

/** Waits for a request that the engine took to end. Undefined when the engine lost it, and it must be sent again. */
export async function waitForResult(
  http: Transport,
  query: { saleId: string; requestId: string },
  signal: AbortSignal,
): Promise<FinalResult | undefined> {
  let pauseMs = FIRST_POLL_MS;
  for (let failures = 0; ; ) {
    await sleep(pauseMs, signal);
    try {
      const result = await http.json<Result>('GET', '/seckill/result/poll', { query, signal, once: true });
      if (result.status !== 'PROCESSING') return result;
      failures = 0;
      pauseMs = POLL_EVERY_MS;
    } catch (error) {
      if (!(error instanceof SpillwayError)) throw error;
      if (error.code === 'unknown_request') return undefined;
      if (!error.transient) throw error;
      pauseMs = backoffMs(failures++, Math.max(POLL_EVERY_MS, error.retryAfterMs));
    }
  }
}
