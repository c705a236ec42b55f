import { randomInt } from 'node:crypto';
import { createSigner } from 'fast-jwt';
import { CommandError } from '../../cli/command-error.ts';
import { formatCredential, type Rehearsal } from '../../features/rehearsal/schemas.ts';
import { pause } from '../../platform/loop.ts';
import { runCrowd } from '../crowd/crowd.ts';
import { Wire } from '../crowd/wire.ts';
import { showProgress } from './progress.ts';
import type { CrowdFigures, Plan } from './result.ts';
import { Tally } from './tally.ts';

const PROBES = 5;
/** Two of the ticks by which instances learn of a new sale. */
const SPREAD_MS = 500;
/** Arrivals stop this long before the sale ends, which leaves time for the last buyers and the audit. */
const CLOSING_MS = 180_000;

/** Gives the credential of the rehearsal's buyer of this name. */
export function credentialsFor({ id, secret, endsAt }: Rehearsal): (name: string) => string {
  const sign = createSigner({ key: secret, algorithm: 'HS256', noTimestamp: true });
  const end = Date.parse(endsAt);
  return (name) => formatCredential({ saleId: id, endsAt: end, jwt: sign({ sub: name, exp: Math.ceil(end / 1_000) }) });
}

export async function sendCrowd(
  rehearsal: Rehearsal,
  plan: Plan,
  signal: AbortSignal,
): Promise<{ crowd: CrowdFigures; told: ReadonlySet<string> }> {
  const credentialOf = credentialsFor(rehearsal);
  const roundTripMs = await probe(plan.buyerUrl, rehearsal.id, credentialOf('probe'));
  signal.throwIfAborted();

  const arrivals = new AbortController();
  const lifetimeMs = Date.parse(rehearsal.endsAt) - Date.parse(rehearsal.startsAt);
  const closing = setTimeout(() => arrivals.abort(), lifetimeMs - CLOSING_MS);
  const tally = new Tally(plan, roundTripMs);
  const stopProgress = showProgress(tally, plan.buyers);
  signal.addEventListener('abort', () => {
    arrivals.abort();
    stopProgress();
  });
  const selection = { sku: rehearsal.sku, quantity: 1 };
  try {
    await runCrowd({
      saleId: rehearsal.id,
      gateways: [plan.buyerUrl],
      buyers: plan.buyers,
      perSecond: plan.rate,
      connections: plan.connections,
      seed: randomInt(2 ** 32),
      // The crowd asks for this once, at the moment that the buyer arrives.
      jwtOf: (buyer) => {
        tally.arrival(buyer);
        return credentialOf(String(buyer));
      },
      selectionOf: () => selection,
      recorder: tally,
      signal: arrivals.signal,
    });
  } finally {
    clearTimeout(closing);
    stopProgress();
  }
  return { crowd: tally.figures(), told: tally.told };
}

/**
 * Finds a wrong address with a few calls, where a crowd would try for a minute. Gives the round trip of the fastest,
 * which no crowd has slowed.
 */
async function probe(url: string, saleId: string, bearer: string): Promise<number> {
  const wire = new Wire(1);
  const tripsMs: number[] = [];
  try {
    await pause(SPREAD_MS);
    for (let failures = 0; tripsMs.length < PROBES; ) {
      const { status, reply, tookMs } = await wire.send(url, {
        method: 'POST',
        path: '/seckill/token',
        bearer,
        body: { saleId },
      });
      if (reply.token !== undefined) tripsMs.push(tookMs);
      else if (++failures < PROBES) await pause(SPREAD_MS);
      else {
        throw new CommandError(
          `A buyer gets no token at ${url} (${reply.code ?? status}).`,
          'Name a gateway of the same deployment with --buyer-url.',
        );
      }
    }
    return Math.min(...tripsMs);
  } finally {
    await wire.close();
  }
}
