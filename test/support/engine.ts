import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { buildApp } from '../../src/app/app.ts';
import { readConfig } from '../../src/app/config.ts';
import { Tokens } from '../../src/checkout/tokens.ts';
import { ADMIN_KEY, apiAt, JWT_SECRET } from './api.ts';
import { pathOf, type Runtime } from './runtimes.ts';

/** Settings for an engine. `undefined` takes one of the tests' defaults away. */
export type Env = Record<string, string | undefined>;

const PROGRAM = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 20_000;
const KEPT_OUTPUT_CHARS = 100_000;

const DEFAULTS: Env = {
  SPILLWAY_HOST: '127.0.0.1',
  SPILLWAY_PORT: '0',
  SPILLWAY_ADMIN_KEY: ADMIN_KEY,
  SPILLWAY_JWT_SECRET: JWT_SECRET,
  // No test may call the public relays.
  SPILLWAY_BEACON_URL: 'none',
};

// A test worker that is killed runs no cleanup, so the child watches for being orphaned.
const DIE_WITH_PARENT = `data:text/javascript,${encodeURIComponent(`
  const parent = process.ppid;
  setInterval(() => process.ppid === parent || process.kill(process.pid, 'SIGKILL'), 250).unref();
`)}`;

/** Runs the engine inside the test's process, on a free loopback port. */
export async function startEngine(env: Env) {
  const app = await buildApp(readConfig({ ...DEFAULTS, SPILLWAY_LOG_LEVEL: 'silent', ...env }));
  let closing: Promise<void> | undefined;
  const stop = () => {
    closing ??= app.close();
    return closing;
  };
  try {
    const url = await app.listen();
    // For tests that look inside, or that take a step which no route offers.
    const parts = { ...app.stores, ...app.core, tokens: new Tokens(app.stores.deployment.tokenKey) };
    return { url, api: apiAt(url), app: { ...app, parts }, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

interface Spawning {
  program?: string;
  openFiles?: number;
  runtime?: Runtime;
}

/** Runs the built `spillway serve` as a process of its own, for tests that kill it. */
export async function spawnEngine(env: Env, { program = PROGRAM, openFiles, runtime }: Spawning = {}) {
  const limited = openFiles === undefined ? [] : ['sh', '-c', `ulimit -n ${openFiles} && exec "$@"`, 'sh'];
  const [command, ...args] = [...limited, pathOf(runtime), '--import', DIE_WITH_PARENT, program, 'serve'];
  const child = spawn(command, args, {
    env: { PATH: process.env.PATH, ...DEFAULTS, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = new Promise<number | null>((resolve) => child.once('close', resolve));

  let output = '';
  const keep = (chunk: Buffer) => {
    output = (output + chunk).slice(-KEPT_OUTPUT_CHARS);
  };
  child.stdout.on('data', keep);
  child.stderr.on('data', keep);

  const startTimer = setTimeout(() => child.kill('SIGKILL'), START_TIMEOUT_MS);
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      if (line.includes('"msg":"listening"')) resolve(JSON.parse(line).url);
    });
    child.once('error', reject);
    exited.then((code) => reject(new Error(`Exited (${code}) before listening:\n${output}`)));
  }).finally(() => clearTimeout(startTimer));

  return {
    url,
    api: apiAt(url),
    /** The latest of what it wrote to stdout and stderr. */
    output: () => output,
    signal: (name: NodeJS.Signals) => child.kill(name),
    /** `kill -9`: nothing is drained or flushed. */
    kill() {
      child.kill('SIGKILL');
      return exited;
    },
    /** SIGTERM. Resolves to the exit code, which is null if it had to be killed after all. */
    stop() {
      child.kill('SIGTERM');
      const timer = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
      return exited.finally(() => clearTimeout(timer));
    },
  };
}
