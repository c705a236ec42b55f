// The tests' side of `npm run fuzz`. Other runs use fixed seeds, so that they do not fail by chance.
import { setImmediate } from 'node:timers/promises';
import { it } from 'vitest';

const { FUZZ_SEED, FUZZ_FILE_MS } = process.env;
/** The last seed may begin just before the time is up. */
const LAST_SEED_MS = 300_000;

const countTests = (task): number =>
  task.mode !== 'run' ? 0 : (task.tasks?.reduce((sum, each) => sum + countTests(each), 0) ?? 1);

/** Under `npm run fuzz`, declares a test that runs one seed after another for its share of the file's time. */
export function fuzz(name: string, run: (seed: number) => Promise<unknown>) {
  if (FUZZ_SEED === undefined) return;
  it(`fuzz: ${name}`, { timeout: Number(FUZZ_FILE_MS) + LAST_SEED_MS }, async ({ task }) => {
    const endsAt = performance.now() + Number(FUZZ_FILE_MS) / countTests(task.file);
    task.meta.seeds = 0;
    do {
      await run(Number(FUZZ_SEED) + task.meta.seeds++);
      // A game in memory never waits, and the runner must be able to hear from this process.
      await setImmediate();
    } while (performance.now() < endsAt);
  });
}
