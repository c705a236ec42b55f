import { Argument, Command, InvalidArgumentError } from 'commander';
import { requireProgram } from '../test/support/servers/programs.ts';
import type { Options, Scenario } from './harness/compare.ts';
import { describeMachine, findUnsteady, formatResults } from './harness/report.ts';
import { Stage } from './harness/stage.ts';
import { CONNECTIONS, wrkProgram } from './harness/wrk.ts';
import { draw } from './scenarios/draw.ts';
import { expiry } from './scenarios/expiry.ts';
import { exportOrders } from './scenarios/export.ts';
import { orders } from './scenarios/orders.ts';
import { overload } from './scenarios/overload.ts';
import { places } from './scenarios/places.ts';
import { recovery } from './scenarios/recovery.ts';

const scenarios = { orders, expiry, export: exportOrders, overload, recovery, places, draw } satisfies Record<
  string,
  Scenario
>;
const names = Object.keys(scenarios);

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

async function run(scenario: Scenario, options: Options): Promise<void> {
  const stage = await Stage.open();
  try {
    const results = await scenario.run(stage, options);
    if (results.length === 0) return;
    console.log(`\n${scenario.title}`);
    console.log(`Runs: ${options.repeats} of ${options.size} requests each, over ${CONNECTIONS} connections\n`);
    console.log(formatResults(scenario.unit, results));
    for (const warning of findUnsteady(results)) console.log(warning);
  } finally {
    await stage.close();
  }
}

await new Command('npm run bench --')
  .description('Measures Spillway beside its peers, on servers that it starts on this machine.')
  .addArgument(new Argument('[scenarios...]', 'what to measure').choices(names).default(names, 'all'))
  .option('--repeats <count>', 'measured runs of each set-up', positiveInteger, 3)
  .option('--size <count>', 'requests in each run', positiveInteger, 20_000)
  .action(async (chosen: (keyof typeof scenarios)[], options: Options) => {
    // Both fail on a missing program, which is better found before the runs than after.
    requireProgram(wrkProgram);
    const machine = describeMachine();
    for (const name of chosen) await run(scenarios[name], options);
    console.log(`\n${machine}`);
  })
  .parseAsync();
