// Runs the simulation or the model on fresh seeds for a given time. test/support/fuzz.ts is the other half.
import { randomInt } from 'node:crypto';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { startVitest } from 'vitest/node';

const FILES = {
  simulation: ['test/gate/simulation/simulation.test.ts'],
  model: ['test/sale/model/rules.test.ts', 'test/ledger/random-games.test.ts'],
};
const MAX_MINUTES = 1_440;

function parseMinutes(text) {
  if (Number(text) > 0 && Number(text) <= MAX_MINUTES) return Number(text);
  throw new InvalidArgumentError(`It must be a number above 0, and at most ${MAX_MINUTES}.`);
}

function parseSeed(text) {
  if (/^\d{1,10}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number of up to ten digits.');
}

async function run(target, { minutes, seed }) {
  const files = FILES[target];
  const first = seed ?? randomInt(1e9);
  Object.assign(process.env, {
    FUZZ_SEED: first,
    FUZZ_FILE_MS: seed === undefined ? (minutes * 60_000) / files.length : 0,
  });
  console.log(`Seeds count up from ${first}.`);
  const vitest = await startVitest('test', files, { watch: false, fileParallelism: false, testNamePattern: 'fuzz: ' });
  const tests = vitest.state.getTestModules().flatMap((file) => [...file.children.allTests()]);
  await vitest.close();

  let total = 0;
  for (const test of tests) {
    const { seeds } = test.meta();
    if (seeds === undefined) continue;
    total += seeds;
    const passed = test.result().state === 'passed';
    console.log(`${passed ? 'ok    ' : 'FAILED'} ${String(seeds).padStart(6)} seeds  ${test.fullName}`);
    if (!passed) console.log(`       Replay: npm run fuzz -- ${target} --seed ${first + seeds - 1}`);
  }
  console.log(`${total} seeds ran. To replay one: npm run fuzz -- ${target} --seed NUMBER`);
  if (total === 0) process.exitCode = 1;
}

await new Command('npm run fuzz --')
  .description('Runs random tests on fresh seeds for a given time.')
  .addArgument(new Argument('<target>', 'what to run').choices(Object.keys(FILES)))
  .option('--minutes <number>', 'how long to run, not counting the start of servers', parseMinutes, 1)
  .addOption(new Option('--seed <number>', 'replay this one seed').argParser(parseSeed).conflicts('minutes'))
  .action(run)
  .parseAsync();
