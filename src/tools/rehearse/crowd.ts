import { randomInt } from 'node:crypto';
import { createSigner } from 'fast-jwt';
import { CommandError } from '../../cli/command-error.ts';
import { formatCredential, type Rehearsal } from '../../features/rehearsal/schemas.ts';
import { pause } from '../../platform/loop.ts';
import { runCrowd } from '../crowd/crowd.ts';
import { Wire } from '../crowd/wire.ts';
import { showProgress } from './progress.ts';
import type { Figures, Plan } from './result.ts';
import { Tally } from './tally.ts';

const PROBES = 5;
/** Two of the ticks by which instances learn of a new sale. */
const SPREAD_MS = 500;
/** Arrivals stop this long before the sale ends, which leaves time for the last buyers and the audit. */
const CLOSING_MS = 180_000;
/** A buyer gives up after this many times the wait that the plan allows: a minute by default. */
const PATIENCE_IN_WAITS = 12;
const MAX_PATIENCE_SECONDS = 120;

/** Gives the credential of the rehearsal's buyer of this name. */
export function credentialsFor({ id, secret, endsAt }: Rehearsal): (name: string) => string {
  const sign = createSigner({ key: secret, algorithm: 'HS256', noTimestamp: true });
  const end = Date.parse(endsAt);
  return (name) => formatCredential({ saleId: id, endsAt: end, jwt: sign({ sub: name, exp: Math.ceil(end / 1_000) }) });
}

/** Sends the crowd, and returns the ids of the orders that it was told of. Keeps `figures` even if it is interrupted. */
export async function sendCrowd(
  rehearsal: Rehearsal,
  plan: Plan,
  figures: Figures,
  signal: AbortSignal,
): Promise<ReadonlySet<string>> {
  const credentialOf = credentialsFor(rehearsal);
  const throughRoom = plan.admitPerMinute !== undefined;
  const roundTripMs = await probe(plan.buyerUrl, throughRoom ? 'pass' : 'token', rehearsal.id, credentialOf('probe'));
  signal.throwIfAborted();

  const arrivals = new AbortController();
  const lifetimeMs = Date.parse(rehearsal.endsAt) - Date.parse(rehearsal.startsAt);
  const closing = setTimeout(() => arrivals.abort(), lifetimeMs - CLOSING_MS);
  const tally = new Tally(plan, roundTripMs);
  const stopProgress = showProgress(tally, plan.buyers);
  signal.addEventListener('abort', () => {
    arrivals.abort();
    stopProgress();
    figures.crowd = tally.figures();
  });
  const patienceMs = Math.min(Math.max(PATIENCE_IN_WAITS * plan.maxWait, 2), MAX_PATIENCE_SECONDS) * 1_000;
  // More buyers would learn nothing more of a deployment that has stopped answering.
  const watching = setInterval(() => tally.failingMs > patienceMs && arrivals.abort(), 250);
  const selection = rehearsal.skus.map((sku) => ({ sku, quantity: 1 }));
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
      throughRoom,
      pace: { patienceMs },
      recorder: tally,
      signal: arrivals.signal,
    });
  } finally {
    clearTimeout(closing);
    clearInterval(watching);
    stopProgress();
  }
  figures.crowd = tally.figures();
  return tally.told;
}

/**
 * Finds a wrong address with a few calls, where a crowd would try for a minute. Gives the round trip of the fastest,
 * which no crowd has slowed.
 */
async function probe(url: string, wanted: 'pass' | 'token', saleId: string, bearer: string): Promise<number> {
  const wire = new Wire(1);
  const tripsMs: number[] = [];
  try {
    await pause(SPREAD_MS);
    for (let failures = 0; tripsMs.length < PROBES; ) {
      const { status, reply, tookMs } = await wire.send(url, {
        method: 'POST',
        path: wanted === 'pass' ? '/seckill/room' : '/seckill/token',
        bearer,
        body: { saleId },
      });
      if (reply[wanted] !== undefined) tripsMs.push(tookMs);
      else if (++failures < PROBES) await pause(SPREAD_MS);
      // The address is right, and the crowd will count how often it fails.
      else if (tripsMs.length > 0) break;
      else {
        throw new CommandError(
          `A buyer gets no ${wanted} at ${url} (${reply.code ?? status}).`,
          'Name a gateway of the same deployment with --buyer-url.',
        );
      }
    }
    return Math.min(...tripsMs);
  } finally {
    await wire.close();
  }
}
