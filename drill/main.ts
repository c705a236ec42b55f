import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { type Outcome, runDrill } from './drill.ts';
import { KINDS, type Kind, type Plan, planOf, ROUND, worksOn } from './plan.ts';
import { describeDrill, type Finished, keepEvidence, summarize } from './report.ts';
import { type StackName, stacks } from './stage/stacks.ts';
import { openStage, type Stage } from './stage/stage.ts';

interface Options {
  seed: number;
  count?: number;
  faults: Kind[];
  parallel: number;
  stack: StackName;
}

const whole =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };

function kinds(text: string): Kind[] {
  const names = text.split(',') as Kind[];
  if (names.every((name) => KINDS.includes(name))) return names;
  throw new InvalidArgumentError(`It must be a comma-separated list of: ${KINDS.join(', ')}.`);
}

/** Takes plans until none is left. A stage that a drill has failed on is in an unknown state, and is replaced. */
async function work(plans: Plan[], stack: StackName, finished: Finished[]): Promise<void> {
  let stage: Stage | undefined;
  for (let plan = plans.shift(); plan; plan = plans.shift()) {
    if (stage?.database !== plan.database) {
      await stage?.close();
      stage = await openStage(stack, plan.database);
    }
    const startedAt = performance.now();
    let outcome: Outcome | undefined;
    let problems: string[];
    try {
      outcome = await runDrill(stage, plan);
      problems = outcome.breaches.map(({ promise, detail }) => `${promise}: ${detail}`);
    } catch (error) {
      problems = [(error as Error).message];
    }
    const { agreedMs, resumedMs, evidence } = outcome ?? {};
    const tookMs = performance.now() - startedAt;
    const drill = { plan, tookMs, problems, agreedMs, resumedMs, answers: evidence?.answers.length ?? 0 };
    finished.push(drill);
    console.log(describeDrill(drill));
    if (problems.length === 0) continue;
    console.log(`       Evidence: ${keepEvidence(stage, outcome)}`);
    console.log(`       Replay:   npm run drill -- --seed ${plan.seed} --faults ${plan.kind} --stack ${stack}`);
    await stage.close();
    stage = undefined;
  }
  await stage?.close();
}

await new Command('npm run drill --')
  .description('Breaks real processes and servers under a crowd, and checks that every promise was kept.')
  .addOption(
    new Option('--seed <number>', 'of the first drill; the others count up from it')
      .argParser(whole(0, 1e12))
      .default(randomInt(1e6), 'random'),
  )
  .option('--count <drills>', 'how many to run (default: once round the faults)', whole(1, 100_000))
  .addOption(new Option('--faults <names>', `any of: ${KINDS.join(', ')}`).argParser(kinds).default(ROUND, 'all'))
  .option('--parallel <stages>', 'drills at once, each on servers and processes of its own', whole(1, 32), 1)
  .addOption(new Option('--stack <name>', 'the Redis topology and queue').choices(Object.keys(stacks)).default('redis'))
  .action(async (options: Options, command: Command) => {
    const { seed, parallel, stack } = options;
    const unfit = options.faults.filter((kind) => !worksOn(stack, kind));
    if (unfit.length > 0 && options.faults !== ROUND) {
      command.error(`error: ${unfit[0]} needs a proxy before Redis, and --stack ${stack} cannot have one.`);
    }
    const faults = options.faults.filter((kind) => !unfit.includes(kind));
    const { count = faults.length } = options;
    const plans = Array.from({ length: count }, (_, at) =>
      planOf(seed + at, faults[at % faults.length] as Kind, stack),
    );
    // A stage costs as much as several drills, so each changes its database only once.
    plans.sort((a, b) => Number(a.database === 'mariadb') - Number(b.database === 'mariadb'));
    const finished: Finished[] = [];
    const startedAt = performance.now();
    await Promise.all(Array.from({ length: parallel }, () => work(plans, stack, finished)));
    console.log(`\n${summarize(finished)}\n`);
    console.log(`Seeds ${seed} to ${seed + count - 1}, in ${Math.round((performance.now() - startedAt) / 1_000)} s.`);
    // The buyers of a drill that broke off may still be resending.
    process.exit(finished.some(({ problems }) => problems.length > 0) ? 1 : 0);
  })
  .parseAsync();
