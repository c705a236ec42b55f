import cluster, { type Worker } from 'node:cluster';
import { once, setMaxListeners } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Config } from '../app/config.ts';
import { DRAIN_DEADLINE_MS, nextStopSignal } from '../app/process.ts';
import { StartError } from '../platform/errors.ts';
import { pause } from '../platform/loop.ts';
import { createLog, type Log } from '../platform/telemetry/log.ts';
import { answerScrapes } from '../platform/telemetry/scrape.ts';

/** What a child tells its parent: where it listens, or why it cannot start. */
export interface Report {
  url?: string;
  refusal?: string;
}

interface Ending extends Report {
  child: number | undefined;
  code: number | null;
  signal: NodeJS.Signals | null;
}

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 10_000;
/** A child that lasted this long was not in a crash loop. */
const STEADY_AFTER_MS = 30_000;
/** A child normally ends its own drain first. This limit is for a child that is completely stuck. */
const KILL_AFTER_MS = DRAIN_DEADLINE_MS + 2_000;

/**
 * Keeps `config.processes` children on one port until SIGTERM or SIGINT, then drains them and ends the process.
 * If this process is killed instead, node:cluster ends each child as soon as its channel closes.
 */
export async function superviseUntilStopped(config: Config): Promise<never> {
  const stopSignal = nextStopSignal();
  const log = createLog(config.logLevel);
  answerScrapes();
  const stopping = new AbortController();
  setMaxListeners(config.processes, stopping.signal);
  const port = config.port || (await freePort(config.host));
  const supervisors = Array.from({ length: config.processes }, () => new Supervisor(port, log, stopping.signal));
  const ended = Promise.all(supervisors.map((supervisor) => supervisor.ended));
  try {
    const started = Promise.all(supervisors.map((supervisor) => supervisor.started)).then(([url]) => {
      if (!stopping.signal.aborted)
        log.info({ url, roles: [...config.roles], processes: supervisors.length }, 'listening');
      return stopSignal;
    });
    log.info({ signal: await Promise.race([stopSignal, started]) }, 'stopping');
  } finally {
    stopping.abort();
    for (const supervisor of supervisors) supervisor.signal('SIGTERM');
    setTimeout(() => {
      for (const supervisor of supervisors) supervisor.signal('SIGKILL');
    }, KILL_AFTER_MS);
    await ended;
  }
  process.exit((await ended).every(Boolean) ? 0 : 1);
}

/**
 * Children that ask for port 0 do share one, but only while one of them lives. Picked here, it outlasts them all.
 * Where the host cannot be listened on, the children find that too, and say why.
 */
async function freePort(host: string): Promise<number> {
  const probe = createServer().listen(0, host);
  try {
    await once(probe, 'listening');
    return (probe.address() as AddressInfo).port;
  } catch {
    return 0;
  } finally {
    probe.close();
  }
}

/** Keeps one child process running, and starts another whenever it exits. */
class Supervisor {
  /** The URL of the first child. Rejects if that ends before it listens. */
  readonly started: Promise<string>;
  /** Resolves after the stop, to whether nothing was cut short by it. */
  readonly ended: Promise<boolean>;
  readonly #port: number;
  readonly #log: Log;
  #child: Worker | undefined;

  constructor(port: number, log: Log, stopping: AbortSignal) {
    this.#port = port;
    this.#log = log;
    let onListening!: (url: string) => void;
    const listening = new Promise<string>((resolve) => {
      onListening = resolve;
    });
    const first = this.#run(onListening);
    this.started = Promise.race([listening, first.then((ending) => ending.url ?? refuseStart(ending))]);
    this.ended = this.#replaceUntil(stopping, first);
  }

  signal(name: NodeJS.Signals): void {
    this.#child?.process.kill(name);
  }

  async #replaceUntil(stopping: AbortSignal, first: Promise<Ending>): Promise<boolean> {
    let bornAt = performance.now();
    let ending = await first;
    if (ending.url === undefined) return true;
    for (let failures = 0; !stopping.aborted; failures++) {
      if (performance.now() - bornAt > STEADY_AFTER_MS) failures = 0;
      const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS);
      this.#log.error({ ...ending, backoffMs }, 'a process has ended, and will be replaced');
      await pause(backoffMs, stopping);
      if (stopping.aborted) return true;
      bornAt = performance.now();
      ending = await this.#run(() => {});
    }
    return ending.code === 0 || ending.url === undefined;
  }

  #run(onListening: (url: string) => void): Promise<Ending> {
    const child = cluster.fork({ SPILLWAY_PORT: String(this.#port) });
    const report: Report = {};
    this.#child = child;
    child.on('error', (err) => this.#log.warn({ err }, 'a process cannot be reached'));
    child.on('message', ({ url, refusal }: Report) => {
      report.url ??= url;
      report.refusal ??= refusal;
      if (url !== undefined) onListening(url);
    });
    // Not `exit`, which can overtake the child's last message.
    return new Promise((resolve) =>
      child.process.once('close', (code, signal) => resolve({ ...report, child: child.process.pid, code, signal })),
    );
  }
}

function refuseStart({ refusal, code, signal }: Ending): never {
  throw new StartError(refusal ?? `A process ended with ${signal ?? `code ${code}`} before it could listen.`);
}
