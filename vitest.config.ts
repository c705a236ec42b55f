import { defineConfig } from 'vitest/config';
import { bunModules, bunPool } from './test/support/bun/pool.ts';
import { chosenRuntime } from './test/support/runtimes.ts';

const onBun = chosenRuntime() === 'bun';

export default defineConfig({
  plugins: onBun ? [bunModules] : [],
  test: {
    pool: onBun ? bunPool : 'forks',
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    tags: [{ name: 'slow', description: '`npm run test:all` runs it, and `npm test` does not.' }],
    // Tests spend much of their time waiting for servers, so it takes more than two workers to keep two cores busy.
    maxWorkers: 4,
    // A worker loads the engine once, not once for each file. So a test must undo whatever it changes in its process.
    isolate: false,
    restoreMocks: true,
    // These limits only end a test that hangs. No test may rely on them to prove that something is quick.
    testTimeout: 300_000,
    hookTimeout: 120_000,
    teardownTimeout: 30_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
