import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, closeSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from './programs.ts';
import { startReaper } from './reaper.ts';

export interface Server {
  readonly url: string;
  readonly port: number;
  /** Changes with each restart. */
  readonly pid: number;
  /** Ends the server and removes its folder. Safe to call twice. */
  stop(): Promise<void>;
  /** Sends SIGKILL or the given signal, and waits for the end. The folder is kept for `restart`. */
  kill(signal?: NodeJS.Signals): Promise<void>;
  /** Starts again on the same port and folder, after a `kill` if the server is still running. */
  restart(): Promise<void>;
}

export interface Place {
  folder: string;
  port: number;
}

/** Spawn options that run a program in the server's folder, as the server's user. */
export interface RunAs {
  cwd: string;
  uid?: number;
  gid?: number;
}

export interface Recipe {
  name: string;
  /** For programs that refuse to run as root. */
  dropRoot?: boolean;
  prepare?(runAs: RunAs): Promise<void>;
  command(place: Place): { program: string; args: string[]; env?: NodeJS.ProcessEnv };
  /** Its own log is asked, not its port, where another process might be the one that answers. */
  isReady(log: string): boolean;
  url(port: number): string;
  /** The quickest way out that leaves nothing behind outside the folder. */
  stopSignal: NodeJS.Signals;
}

const START_TIMEOUT_MS = 60_000;
const FIRST_START_ATTEMPTS = 3;
const RESTART_ATTEMPTS = 20;

/** Runs a server on a free loopback port in a temporary folder, neither of which outlives this process. */
export async function supervise(recipe: Recipe): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), `spillway-${recipe.name}-`));
  const reaper = startReaper(folder, recipe.stopSignal);
  const owner = recipe.dropRoot && process.getuid?.() === 0 ? nobody() : undefined;
  const runAs: RunAs = { cwd: folder, ...owner };
  const logPath = join(folder, 'server.log');
  let child: ChildProcess | undefined;
  let port = 0;

  async function launch(): Promise<void> {
    const { program, args, env } = recipe.command({ folder, port });
    // A file, because a server would stall on a pipe that a busy test is not reading.
    const log = openSync(logPath, 'w');
    const started = spawn(program, args, { ...runAs, env, stdio: ['ignore', log, log] });
    closeSync(log);
    reaper.watch(started.pid);
    started.once('exit', () => reaper.watch());
    started.unref();
    await once(started, 'spawn');
    child = started;

    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!recipe.isReady(readFileSync(logPath, 'utf8'))) {
      if (!isRunning(started) || Date.now() > deadline) {
        await end('SIGKILL');
        throw new Error(`${recipe.name} did not start on port ${port}:\n${readFileSync(logPath, 'utf8')}`);
      }
      await sleep(20);
    }
  }

  async function end(signal: NodeJS.Signals): Promise<void> {
    if (!child || !isRunning(child)) return;
    const exited = once(child, 'exit');
    child.ref();
    child.kill(signal);
    await exited;
  }

  try {
    if (owner) chownSync(folder, owner.uid, owner.gid);
    await recipe.prepare?.(runAs);
    await retry(FIRST_START_ATTEMPTS, async () => {
      port = await freePort();
      await launch();
    });
  } catch (error) {
    await reaper.finish();
    throw error;
  }

  return {
    url: recipe.url(port),
    port,
    get pid() {
      return child?.pid as number;
    },
    kill: (signal = 'SIGKILL') => end(signal),
    async restart() {
      await end('SIGKILL');
      // PostgreSQL refuses to start until the killed server's backends have noticed and left.
      await retry(RESTART_ATTEMPTS, launch);
    },
    async stop() {
      const ended = end(recipe.stopSignal);
      child?.kill('SIGCONT');
      await ended;
      await reaper.finish();
    },
  };
}

function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

function nobody(): { uid: number; gid: number } {
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

async function retry(attempts: number, action: () => Promise<void>): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (attempt === attempts) throw error;
      await sleep(250);
    }
  }
}
