import { resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { buildCommit } from '../test/support/released.ts';
import { chosenRuntime, pathOf, RUNTIMES, type Runtime } from '../test/support/runtimes.ts';
import { requireProgram } from '../test/support/servers/programs.ts';
import { compareBuilds } from './harness/against.ts';
import { type Options, runScenario, type Scenario } from './harness/compare.ts';
import { describeMachine, findUnsteady, formatFigures, formatRows, toRows } from './harness/report.ts';
import { save } from './harness/saved.ts';
import { type Build, fromRoot, Stage } from './harness/stage.ts';
import { CONNECTIONS, wrkProgram } from './harness/wrk.ts';
import { arrival } from './scenarios/arrival.ts';
import { baskets } from './scenarios/baskets.ts';
import { breadth } from './scenarios/breadth.ts';
import { drain } from './scenarios/drain.ts';
import { draw } from './scenarios/draw.ts';
import { expiry } from './scenarios/expiry.ts';
import { exportOrders } from './scenarios/export.ts';
import { footprint } from './scenarios/footprint.ts';
import { front } from './scenarios/front.ts';
import { latency } from './scenarios/latency.ts';
import { losers } from './scenarios/losers.ts';
import { migration } from './scenarios/migration.ts';
import { million } from './scenarios/million.ts';
import { mariadb, orders } from './scenarios/orders.ts';
import { overload } from './scenarios/overload.ts';
import { payments } from './scenarios/payments.ts';
import { places } from './scenarios/places.ts';
import { reads } from './scenarios/reads.ts';
import { recovery } from './scenarios/recovery.ts';
import { removal } from './scenarios/removal.ts';
import { room, roomPace } from './scenarios/room.ts';
import { visit } from './scenarios/visit.ts';
import { year } from './scenarios/year.ts';

const scenarios = {
  visit,
  orders,
  mariadb,
  front,
  drain,
  reads,
  losers,
  million,
  latency,
  footprint,
  breadth,
  payments,
  baskets,
  expiry,
  export: exportOrders,
  overload,
  arrival,
  recovery,
  places,
  room,
  'room-pace': roomPace,
  draw,
  removal,
  migration,
  year,
} satisfies Record<string, Scenario>;
const USUAL_SIZE = 20_000;

interface Flags extends Omit<Options, 'size'> {
  size?: number;
  json?: string;
  profile?: string;
  runtime: Runtime;
  againstRuntime?: Runtime;
}

type Name = keyof typeof scenarios;
const names = Object.keys(scenarios);

function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
  return Number(text);
}

async function run(
  name: Name,
  { json, profile, size, runtime, ...flags }: Flags,
  machine: string,
  other?: Build,
): Promise<void> {
  const scenario: Scenario = scenarios[name];
  const { title, unit, notes = [] } = scenario;
  const options = { ...flags, size: size ?? scenario.size ?? USUAL_SIZE };
  const own: Build = { name: `This build on ${runtime}`, folder: fromRoot(''), runtime };
  if (other) {
    console.log(`\n${title}\n\n${await compareBuilds(scenario, own, other, options)}`);
    return;
  }
  const { results, figures } = await Stage.with(own, profile && resolve(profile, name), (stage) =>
    runScenario(scenario, stage, options),
  );
  const rows = toRows(results);
  console.log(`\n${title}`);
  if (rows.length > 0) console.log(`\n${formatRows(unit, rows)}`);
  if (figures.length > 0) console.log(`\n${formatFigures(figures)}`);
  console.log(['', ...notes.map((note) => `- ${note}`), ...findUnsteady(results)].join('\n'));
  const key = runtime === 'node' ? name : `${name} on ${runtime}`;
  if (json) save(json, key, { title, unit, notes, machine, command: process.argv.slice(2), rows, figures });
}

async function build(commit: string, runtime: Runtime, command: Command): Promise<Build> {
  console.error(`Preparing the build of ${commit}`);
  const folder = await buildCommit(commit).catch((error: Error) => command.error(`error: ${error.message}`));
  return { name: `${commit} on ${runtime}`, folder, runtime };
}

await new Command('npm run bench --')
  .description('Measures Spillway beside its peers, on servers that it starts on this machine.')
  .addArgument(new Argument('[scenarios...]', 'what to measure').choices(names).default(names, 'all'))
  .option('--repeats <count>', 'measured runs of each set-up', positiveInteger, 3)
  .option('--size <count>', "requests in each run (default: the scenario's own)", positiveInteger)
  .option('--only <name>', 'run one contender alone, such as spillway')
  .option('--profile <folder>', "write Spillway's CPU profiles there")
  .addOption(new Option('--json <file>', 'merge the results into this file').conflicts(['only', 'profile']))
  .addOption(
    new Option('--against <commit>', "compare with that commit's build, not with peers").conflicts(['json', 'profile']),
  )
  .addOption(new Option('--runtime <name>', 'what runs this build').choices(RUNTIMES).default(chosenRuntime()))
  .addOption(new Option('--against-runtime <name>', "what runs the commit's build (default: node)").choices(RUNTIMES))
  .action(async (chosen: Name[], flags: Flags, command: Command) => {
    for (const name of chosen) {
      const { ids = [], check }: Scenario = scenarios[name];
      if (flags.only && !ids.includes(flags.only)) {
        command.error(`error: ${name} has no contender "${flags.only}". --only can name: ${ids.join(', ') || 'none'}.`);
      }
      check?.(flags);
    }
    const { against, againstRuntime = 'node' } = flags;
    if (flags.againstRuntime && !against) command.error('error: --against-runtime needs --against.');
    // These too fail on a missing program, which is better found before the runs than after.
    requireProgram(wrkProgram);
    pathOf(againstRuntime);
    const machine = describeMachine(flags.runtime);
    const other = against === undefined ? undefined : await build(against, againstRuntime, command);
    for (const name of chosen) await run(name, flags, machine, other);
    console.log(
      `\n${machine}\nUnless a scenario says otherwise: default settings, and wrk with ${CONNECTIONS} connections.`,
    );
  })
  .parseAsync();
