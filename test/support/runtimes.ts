// The programs that can run the engine. ENGINE_RUNTIME picks one for the tests, the drill and the benchmark.
import { join } from 'node:path';
import { inCache, type Program, requireProgram } from './servers/programs.ts';

export const RUNTIMES = ['node', 'bun'] as const;
export type Runtime = (typeof RUNTIMES)[number];

/** `.ci/run` and the Dockerfile name the same version. */
export const BUN_VERSION = '1.5.0';
const BUN_FOLDER = inCache(`bun-${BUN_VERSION}`);

export const bunProgram: Program = {
  name: 'bun',
  folders: [join(BUN_FOLDER, 'node_modules/.bin')],
  // A Bun on PATH may be of any version.
  skipPath: true,
  install: `npm install --prefix ${BUN_FOLDER} bun@${BUN_VERSION}`,
};

const nodeProgram: Program = { name: 'node', folders: [], install: 'micromamba install nodejs' };

export function chosenRuntime(): Runtime {
  const name = process.env.ENGINE_RUNTIME || 'node';
  const runtime = RUNTIMES.find((each) => each === name);
  if (!runtime) throw new Error(`ENGINE_RUNTIME is "${name}". It must be ${RUNTIMES.join(' or ')}.`);
  return runtime;
}

export function pathOf(runtime: Runtime = chosenRuntime()): string {
  const running: Runtime = process.versions.bun ? 'bun' : 'node';
  return runtime === running ? process.execPath : requireProgram(runtime === 'bun' ? bunProgram : nodeProgram);
}
