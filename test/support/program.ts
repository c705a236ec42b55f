import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { chosenRuntime, pathOf } from './runtimes.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const BUILT_PROGRAM = join(ROOT, 'dist/cli/main.js');
const MAX_LIFETIME_MS = 120_000;

export const exec = promisify(execFile);

export function tempFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'spillway-process-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

interface Launch {
  cwd: string;
  env?: Record<string, string>;
  program?: string;
}

/** Runs the program as a user's shell would, by its shebang or through Bun, and ends it with the test. */
export function launch(args: string[], { cwd, env, program = BUILT_PROGRAM }: Launch) {
  const onBun = program === BUILT_PROGRAM && chosenRuntime() === 'bun';
  const child = spawn(onBun ? pathOf('bun') : program, onBun ? [program, ...args] : args, {
    cwd,
    env: { PATH: process.env.PATH, SPILLWAY_PORT: '0', ...env },
    timeout: MAX_LIFETIME_MS,
    killSignal: 'SIGKILL',
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  const exited = new Promise<{ code: number | null } & typeof output>((resolve, reject) => {
    child.once('error', reject).once('close', (code) => resolve({ code, ...output }));
  });
  const stop = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop('SIGKILL')));

  /** Resolves to all of stdout once it holds `text`. */
  const printed = (text: string) =>
    new Promise<string>((resolve, reject) => {
      const check = () => output.stdout.includes(text) && resolve(output.stdout);
      child.stdout.on('data', check);
      check();
      exited.then(
        () => reject(new Error(`Exited before printing "${text}":\n${output.stdout}${output.stderr}`)),
        reject,
      );
    });

  return { exited, stop, printed };
}

export async function launchDemo(options: Launch) {
  const demo = launch(['demo'], options);
  const banner = await demo.printed('Ctrl-C stops the demo.');
  const commands = banner.match(/^ {4}.*$/gm)?.join('\n') ?? '';
  return {
    ...demo,
    banner,
    url: banner.match(/running at (\S+)/)?.[1] ?? '',
    /** Pastes the printed commands into sh, and parses what they show. */
    async paste() {
      const { stdout } = await exec('sh', ['-ec', commands], { env: { PATH: process.env.PATH } });
      return JSON.parse(stdout);
    },
  };
}
