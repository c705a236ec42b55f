import { table } from '../../cli/terminal.ts';
import { duration, listed, MILESTONES, percent, whole } from './format.ts';
import type { Result } from './result.ts';

export const GENERATOR_WAS_LIMIT = 'The generator, not the engine, was the limit.';

export function verdictOf({ ok }: Result): string {
  return ok ? 'Passed: the audit is clean, and the orders are as expected.' : 'Failed.';
}

export function factsOf({ plan, crowd, ledger }: Result): [name: string, value: string][] {
  const { lag, cpuShare, arrivalSeconds } = crowd.generator;
  const rate = whole(crowd.funnel.arrived / arrivalSeconds);
  return [
    ['Buyers', `${whole(crowd.funnel.arrived)} at ${rate} a second (${whole(plan.rate)} asked for)`],
    ['Outcomes', listed(crowd.outcomes)],
    ['Orders', `${whole(ledger.orders)} in the ledger, for ${whole(plan.units)} units`],
    ['Calls', `${whole(crowd.calls)} in ${duration(crowd.seconds * 1_000)}`],
    ['Setbacks', listed(crowd.setbacks)],
    ['Generator', `${percent(cpuShare)} of a core, ${duration(lag.percentiles[99])} late at p99`],
  ];
}

/** With its heading row. */
export function latencyTable({ crowd }: Result): string[][] {
  const rows = MILESTONES.map(([milestone, label]) => {
    const { count, percentiles, max } = crowd.latency[milestone];
    const times = [percentiles[50], percentiles[90], percentiles[99], max];
    return [label, whole(count), ...times.map((ms) => (count === 0 ? '-' : duration(ms)))];
  });
  return [['From when due', 'Buyers', 'p50', 'p90', 'p99', 'Max'], ...rows];
}

export function summary(result: Result): string[] {
  return [
    ...table(factsOf(result)),
    '',
    ...table(latencyTable(result)),
    '',
    ...(result.generatorLimit === null ? [] : [`${GENERATOR_WAS_LIMIT} ${result.generatorLimit}`]),
    verdictOf(result),
    ...result.problems.map((problem) => `  ${problem}`),
  ];
}
