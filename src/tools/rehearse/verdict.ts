import type { Role } from '../../platform/roles.ts';
import { MAX_PRESENT } from '../crowd/crowd.ts';
import { duration, listed, percent, whole } from './format.ts';
import { type CrowdFigures, type Figures, type LedgerFigures, ordersIn, type Plan, type Result } from './result.ts';

const LAG_MS = 100;
/** A lag below this share of what buyers waited does not change the picture. */
const LAG_SHARE = 0.25;
const SATURATED = 0.9;
/** A shorter run is mostly the generator warming up. */
const MIN_SECONDS = 2;
/** A token and a purchase. */
const CALLS_PER_BUYER = 2;

/** The crowd itself shows whether gateways, workers and the admin API do their jobs. It would not miss these. */
const NEEDED_ROLES: readonly (readonly [Role, string])[] = [
  ['scheduler', 'unpaid orders would never expire, and no draw or webhook would run'],
  ['catalog', 'buyers could not open the page of a sale'],
];

const NEVER_CHECKED = [
  "Your shop's login, checkout and payment calls. Rehearsal buyers have logins of their own, and do not pay.",
  'Webhooks, topics and the event feed.',
  "Sale pages and buyers' sockets under load. The crowd only fetches tokens, buys and polls.",
  'Expiry, waitlists and draws. The rehearsal only checks that a scheduler is running.',
  'The failure of an instance, Redis or the database.',
];

/** Ready or not, and why. */
export function judge(plan: Plan, figures: Figures): Result {
  const { crowd, ledger, roles, brokeOff } = figures;
  const limit = crowd ? generatorLimit(plan, crowd) : null;
  const problems = [
    brokeOff !== undefined && `The rehearsal did not finish: ${brokeOff}`,
    ...(crowd ? crowdProblems(plan, crowd) : []),
    ...(ledger ? ledgerProblems(plan, ledger) : []),
    ...NEEDED_ROLES.map(([role, harm]) => roles?.[role] === 0 && `No instance has the role ${role}, so ${harm}.`),
  ].filter((problem) => problem !== false);
  const notChecked = [
    !ledger && 'The audit and the orders.',
    !roles && 'The roles.',
    roles?.push === 0 && 'Sockets. No instance has the role push, so buyers will poll.',
    limit !== null && 'The rate that you asked for, as the generator was the limit.',
    ...NEVER_CHECKED,
  ].filter((line) => line !== false);
  return { ok: problems.length === 0, plan, problems, notChecked, generatorLimit: limit, ...figures };
}

function crowdProblems(plan: Plan, { funnel, outcomes, errors, calls, latency }: CrowdFigures): (string | false)[] {
  const { ordered: _ordered, sold_out: _soldOut, ...others } = outcomes;
  const waitMs = latency.outcome.percentiles[99];
  return [
    100 * errors > plan.maxErrors * calls &&
      `${whole(errors)} of ${whole(calls)} calls failed (${percent(errors / calls)}), and --max-errors allows ${plan.maxErrors}%.`,
    waitMs > plan.maxWait * 1_000 &&
      `Buyers waited up to ${duration(waitMs)} (p99), and --max-wait allows ${plan.maxWait} s.`,
    Object.keys(others).length > 0 && `Buyers who got neither an order nor "sold out": ${listed(others)}.`,
    funnel.arrived < plan.buyers && `Only ${whole(funnel.arrived)} of ${whole(plan.buyers)} buyers were sent.`,
  ];
}

function ledgerProblems(plan: Plan, { audit, orders, missing, untold }: LedgerFigures): (string | false)[] {
  const expected = Math.min(plan.buyers, ordersIn(plan));
  return [
    ...audit.findings.map(({ code, detail }) => `The audit found ${code}: ${detail}`),
    audit.pending > 0 && `Reservations still pending: ${whole(audit.pending)}.`,
    orders !== expected && `Orders in the ledger: ${whole(orders)}, not ${whole(expected)}.`,
    missing > 0 && `Orders that buyers were told of and the ledger lacks: ${whole(missing)}.`,
    untold > 0 && `Orders whose buyers never heard of them: ${whole(untold)}.`,
  ];
}

export function generatorLimit(plan: Plan, { generator, latency, setbacks }: CrowdFigures): string | null {
  if (setbacks.EMFILE) return 'It ran out of open files. Raise `ulimit -n`, or lower --connections.';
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
