import { constants } from 'node:os';
import { CommandError } from '../../cli/command-error.ts';
import { note } from './progress.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Under npx one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 1_000;

/** Holds off Ctrl-C until the rehearsal has been removed. */
export class Interruption {
  readonly #controller = new AbortController();
  #first: { at: number; exitCode: number } | undefined;

  constructor() {
    for (const name of SIGNALS) process.on(name, this.#hear);
    // A terminal that has hung up must not stop the clean-up by failing a write.
    process.stderr.on('error', () => {});
  }

  /** Rejects as soon as a signal comes, without waiting for `work`. */
  race<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { signal } = this.#controller;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      work(signal).then(resolve, reject);
    });
  }

  /** Ends the process if a signal came. */
  finish(): void {
    if (this.#first) process.exit(this.#first.exitCode);
    for (const name of SIGNALS) process.off(name, this.#hear);
  }

  readonly #hear = (name: NodeJS.Signals): void => {
    if (this.#first === undefined) {
      this.#first = { at: performance.now(), exitCode: 128 + constants.signals[name] };
      this.#controller.abort(new CommandError('It was interrupted.'));
      note('Cleaning up. Ctrl-C again leaves that to a later rehearsal.');
    } else if (performance.now() - this.#first.at > ECHO_MS) this.finish();
  };
}
