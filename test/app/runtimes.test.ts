import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkRuntime } from '../../src/app/process.ts';
import { ROOT } from '../support/program.ts';
import { BUN_VERSION, chosenRuntime } from '../support/runtimes.ts';

const read = (...path: string[]) => readFileSync(join(ROOT, ...path), 'utf8');

it('runs the tests on the runtime that was asked for', () => {
  expect(process.versions.bun ? 'bun' : 'node').toBe(chosenRuntime());
});

it('refuses a Bun older than the one that is tested', () => {
  for (const old of ['0.8.1', '1.3.14', '1.4.9']) expect(() => checkRuntime(old)).toThrow(`This is Bun ${old}`);
  for (const recent of [BUN_VERSION, '1.10.0', '2.0.0']) expect(() => checkRuntime(recent)).not.toThrow();
});

it('ships the Bun that is tested', () => {
  expect(read('Dockerfile')).toContain(`oven/bun:${BUN_VERSION}-slim`);
  expect(read('.ci/run')).toContain(`bun_version=${BUN_VERSION}\n`);
});

// Vitest loads the installed package by either name, so no other test would notice.
it("never imports undici by the name that gives Bun's stand-in", () => {
  const sources = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' });
  expect(sources.filter((path) => path.endsWith('.ts') && read('src', path).includes("'undici'"))).toEqual([]);
});
