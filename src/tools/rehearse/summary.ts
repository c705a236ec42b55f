import { table } from '../../cli/terminal.ts';
import { duration, listed, MILESTONES, percent, whole } from './format.ts';
import type { CrowdFigures, Plan, Result } from './result.ts';

export const GENERATOR_WAS_LIMIT = 'The generator, not the engine, was the limit.';

export function verdictOf({ ok, plan }: Result): string {
  if (!ok) return 'Not ready.';
  return `Ready: the audit is clean, at most ${plan.maxErrors}% of calls failed, and 99% of buyers waited at most ${plan.maxWait} s.`;
}

type Fact = [name: string, value: string];

export function factsOf({ plan, crowd, ledger, roles }: Result): Fact[] {
  const facts = crowd ? crowdFacts(plan, crowd) : [];
  if (crowd?.room) {
    const { admitted, perMinute, wait } = crowd.room;
    facts.push(
      ['Room', `${whole(admitted)} admitted at ${whole(perMinute)} a minute (${whole(plan.admitPerMinute ?? 0)} set)`],
      [
        'In the room',
        `${duration(wait.percentiles[50])} at p50, ${duration(wait.max)} at most, not counted as waiting`,
      ],
    );
  }
  if ((plan.lines ?? 1) > 1) facts.push(['Baskets', `${plan.lines} lines each, over one pool`]);
  if (ledger) facts.push(['Orders', `${whole(ledger.orders)} in the ledger, for ${whole(plan.units)} units`]);
  if (roles) facts.push(['Roles', listed(roles)]);
  return facts;
}

function crowdFacts(plan: Plan, crowd: CrowdFigures): Fact[] {
  const { lag, cpuShare, arrivalSeconds } = crowd.generator;
  const rate = whole(crowd.funnel.arrived / arrivalSeconds);
  return [
    ['Buyers', `${whole(crowd.funnel.arrived)} at ${rate} a second (${whole(plan.rate)} asked for)`],
    ['Outcomes', listed(crowd.outcomes)],
    ['Calls', `${whole(crowd.calls)} in ${duration(crowd.seconds * 1_000)}`],
    ['Setbacks', listed(crowd.setbacks)],
    ['Generator', `${percent(cpuShare)} of a core, ${duration(lag.percentiles[99])} late at p99`],
  ];
}

/** With its heading row. */
export function latencyTable(crowd: CrowdFigures): string[][] {
  const rows = MILESTONES.map(([milestone, label]) => {
    const { count, percentiles, max } = crowd.latency[milestone];
    const times = [percentiles[50], percentiles[90], percentiles[99], max];
    return [label, whole(count), ...times.map((ms) => (count === 0 ? '-' : duration(ms)))];
  });
  return [['From when due', 'Buyers', 'p50', 'p90', 'p99', 'Max'], ...rows];
}

export function summary(result: Result): string[] {
  return [
    ...(result.crowd ? [...table(factsOf(result)), '', ...table(latencyTable(result.crowd)), ''] : []),
    'Not checked:',
    ...result.notChecked.map((line) => `  ${line}`),
    '',
    ...(result.generatorLimit === null ? [] : [`${GENERATOR_WAS_LIMIT} ${result.generatorLimit}`]),
    verdictOf(result),
    ...result.problems.map((problem) => `  ${problem}`),
  ];
}
