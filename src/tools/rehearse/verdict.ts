import type { AdminClient } from '../../client/admin.ts';
import { pause } from '../../platform/loop.ts';
import { MAX_PRESENT } from '../crowd/crowd.ts';
import { duration, listed, percent, whole } from './format.ts';
import type { CrowdFigures, LedgerFigures, Plan } from './result.ts';

const SETTLE_MS = 30_000;
const LAG_MS = 100;
/** A lag below this share of what buyers waited does not change the picture. */
const LAG_SHARE = 0.25;
const SATURATED = 0.9;
/** A shorter run is mostly the generator warming up. */
const MIN_SECONDS = 2;
/** A token and a purchase. */
const CALLS_PER_BUYER = 2;

/** Audits once no reservation is pending, and holds the ledger's orders against those that buyers were told of. */
export async function checkLedger(
  admin: AdminClient,
  saleId: string,
  told: ReadonlySet<string>,
  signal: AbortSignal,
): Promise<LedgerFigures> {
  const givesUpAt = performance.now() + SETTLE_MS;
  let audit = await admin.audit(saleId, { signal });
  while (audit.ok && audit.pending > 0 && performance.now() < givesUpAt) {
    await pause(500, signal);
    audit = await admin.audit(saleId, { signal });
  }
  let [orders, known] = [0, 0];
  for await (const { id } of admin.orders(saleId, { signal })) {
    orders++;
    if (told.has(id)) known++;
  }
  return { audit, orders, missing: told.size - known, untold: orders - known };
}

export function problemsOf(plan: Plan, { funnel, outcomes }: CrowdFigures, ledger: LedgerFigures): string[] {
  const { audit, orders, missing, untold } = ledger;
  const expected = Math.min(plan.buyers, plan.units);
  const { ordered: _ordered, sold_out: _soldOut, ...others } = outcomes;
  return [
    ...audit.findings.map(({ code, detail }) => `The audit found ${code}: ${detail}`),
    audit.pending > 0 && `Reservations still pending: ${whole(audit.pending)}.`,
    orders !== expected && `Orders in the ledger: ${whole(orders)}, not ${whole(expected)}.`,
    missing > 0 && `Orders that buyers were told of and the ledger lacks: ${whole(missing)}.`,
    untold > 0 && `Orders whose buyers never heard of them: ${whole(untold)}.`,
    Object.keys(others).length > 0 && `Buyers who got neither an order nor "sold out": ${listed(others)}.`,
    funnel.arrived < plan.buyers && `Time ran out after ${whole(funnel.arrived)} of ${whole(plan.buyers)} buyers.`,
  ].filter((problem) => problem !== false);
}

export function generatorLimit(plan: Plan, { generator, latency }: CrowdFigures): string | null {
  const { lag, cpuShare, busyShare, arrivalSeconds, mostPresent, fastestCallMs } = generator;
  const lagMs = lag.percentiles[99];
  // If arrivals were held back because too many buyers were waiting, the engine caused the lag.
  const late = mostPresent < MAX_PRESENT && lagMs > Math.max(LAG_MS, LAG_SHARE * latency.outcome.percentiles[99]);
  const saturated = arrivalSeconds >= MIN_SECONDS && busyShare >= SATURATED;
  if (late || saturated) {
    const facts = `It sent buyers up to ${duration(lagMs)} late (p99), and used ${percent(cpuShare)} of a core.`;
    return cpuShare >= SATURATED
      ? `${facts} Lower --rate, or run several rehearsals from several machines.`
      : `${facts} Other work may have kept it from the processor: run it on a machine of its own.`;
  }
  const needed = Math.ceil(Math.min((plan.rate * CALLS_PER_BUYER * fastestCallMs) / 1_000, plan.buyers));
  if (needed <= plan.connections) return null;
  return `At ${duration(fastestCallMs)} a call, this rate needs over ${whole(needed)} connections. Raise --connections.`;
}
