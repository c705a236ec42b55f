import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathOf } from '../../test/support/runtimes.ts';
import { type Reaper, startReaper } from '../../test/support/servers/reaper.ts';
import { until } from '../until.ts';

const KEPT_LINES = 200;
/** Many start at once, on what may be a small and busy machine. */
const START_DEADLINE_MS = 180_000;

type Env = Record<string, string>;

/** One `spillway serve` process, which keeps its port across restarts and does not outlive the drill. */
export class Instance {
  readonly name: string;
  url = '';
  /** What the process took the time to be when it began to listen. */
  listenedAt = 0;
  /** The latest lines, kept across restarts. */
  log: string[] = [];
  readonly #program: string;
  readonly #env: Env;
  readonly #folder = mkdtempSync(join(tmpdir(), 'spillway-drill-'));
  readonly #reaper: Reaper = startReaper(this.#folder, 'SIGKILL');
  #child: ChildProcess | undefined;
  #freezes = 0;
  /** A process still counts as running for a moment after its SIGKILL. */
  #killed = false;

  constructor(name: string, program: string, env: Env) {
    this.name = name;
    this.#program = program;
    this.#env = env;
  }

  get running(): boolean {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  get awake(): boolean {
    return this.running && !this.#killed && this.#freezes === 0;
  }

  async start(extraEnv: Env = {}): Promise<void> {
    // While the port is free, any outgoing connection on the machine may be given it for a moment.
    for (let attempt = 1; ; attempt++) {
      this.#spawn(extraEnv);
      await until(`${this.name} to start`, () => this.listenedAt > 0 || !this.running, START_DEADLINE_MS);
      if (this.running) return;
      if (attempt === 3) throw new Error(`${this.name} did not start:\n${this.log.slice(-5).join('\n')}`);
    }
  }

  signal(signal: NodeJS.Signals): void {
    this.#child?.kill(signal);
  }

  /** Returns the way to thaw it. Two faults may each hold it. */
  freeze(): () => void {
    this.#freezes++;
    this.signal('SIGSTOP');
    return () => {
      if (--this.#freezes === 0) this.signal('SIGCONT');
    };
  }

  /** The signal is sent before this returns. */
  async kill(): Promise<void> {
    if (!this.#child || !this.running) return;
    const exited = once(this.#child, 'exit');
    this.#killed = true;
    this.signal('SIGKILL');
    await exited;
  }

  async close(): Promise<void> {
    await this.kill();
    await this.#reaper.finish();
  }

  #spawn(extraEnv: Env): void {
    this.listenedAt = 0;
    this.#killed = false;
    const env = { ...this.#env, ...extraEnv, SPILLWAY_PORT: this.url ? new URL(this.url).port : '0' };
    const child = spawn(pathOf(), [this.#program, 'serve'], { cwd: this.#folder, env, stdio: 'pipe' });
    this.#child = child;
    this.#reaper.watch(child.pid);
    child.once('exit', () => this.#reaper.watch());
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (this.log.push(line) > KEPT_LINES) this.log.shift();
        if (!line.includes('"msg":"listening"')) return;
        const { url, time } = JSON.parse(line);
        this.url = url;
        this.listenedAt = Date.parse(time);
      });
    }
  }
}
