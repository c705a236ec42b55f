import { ExponentialBackoff, fullJitterGenerator, handleWhen, retry } from 'cockatiel';
import type { Committer } from '../ledger/commit/committer.ts';
import type { Clock } from '../platform/clock.ts';
import { isOutage } from '../platform/errors.ts';
import { pause } from '../platform/loop.ts';
import type { Database } from '../platform/sql/database.ts';
import type { Log } from '../platform/telemetry/log.ts';
import type { Metrics } from '../platform/telemetry/metrics.ts';
import { traceIdOf } from '../platform/telemetry/trace.ts';
import type { Request } from '../sale/model.ts';
import { keepDeadLetter } from './dead-letters.ts';

const ATTEMPTS = 16;
const MAX_ERROR_CHARACTERS = 1_000;
/** About 13 seconds in all: well below the backlog's limit, because a message in flight counts as backlog. */
const delayMs = (attempt: number): number => 50 * 1.35 ** (attempt - 1) * (0.8 + 0.4 * Math.random());

/** During an outage the worker retries without limit, and those retries do not count as attempts. */
const throughOutages = retry(handleWhen(isOutage), {
  backoff: new ExponentialBackoff({ initialDelay: 200, maxDelay: 2_000, generator: fullJitterGenerator }),
});

export interface SettleNeeds {
  database: Database;
  committer: Committer;
  clock: Clock;
  log: Log;
  metrics: Metrics;
}

/** Gives each admitted request its result. Rejects only if the signal aborts first. */
export async function settle(
  needs: SettleNeeds,
  saleId: string,
  requests: readonly Request[],
  signal: AbortSignal,
): Promise<void> {
  let left = requests;
  for (let attempt = 1; ; attempt++) {
    const rejected = await throughOutages.execute(() => commit(needs, saleId, left), signal);
    if (rejected.size === 0) return;
    if (attempt === ATTEMPTS) {
      for (const [request, error] of rejected)
        await throughOutages.execute(() => giveUp(needs, saleId, request, error), signal);
      return;
    }
    left = [...rejected.keys()];
    await pause(delayMs(attempt), signal);
    signal.throwIfAborted();
  }
}

/** Returns the requests that the database rejected. The committer has found that it accepts others. */
async function commit(
  { committer, metrics }: SettleNeeds,
  saleId: string,
  requests: readonly Request[],
): Promise<Map<Request, unknown>> {
  const rejected = new Map<Request, unknown>();
  await Promise.all(
    requests.map((request) =>
      committer.submit(saleId, { type: 'buy', request, admitted: true }).catch((error: unknown) => {
        metrics.retries.add(isOutage(error) ? 'outage' : 'rejected');
        if (isOutage(error)) throw error;
        rejected.set(request, error);
      }),
    ),
  );
  return rejected;
}

async function giveUp(needs: SettleNeeds, saleId: string, request: Request, err: unknown): Promise<void> {
  const { database, committer, clock, log } = needs;
  log.error(
    { err, saleId, requestId: request.id, traceId: traceIdOf(request) },
    'a request cannot be committed, and is kept as a dead letter',
  );
  needs.metrics.repairs.add('dead_letter');
  const error = String(err).slice(0, MAX_ERROR_CHARACTERS);
  await keepDeadLetter(database, { saleId, failedAt: clock.now(), request, attempts: ATTEMPTS, error });
  await committer.submit(saleId, { type: 'abandon', request }).catch((rejection: unknown) => {
    if (isOutage(rejection)) throw rejection;
    // Even a failure cannot be stored with these values. Its id alone still ends the reservation.
    return committer.submit(saleId, { type: 'abandonById', requestId: request.id });
  });
}
