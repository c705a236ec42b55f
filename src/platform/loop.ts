import { setTimeout } from 'node:timers/promises';
import type { Log } from './telemetry/log.ts';

/** Background work that was started. `stop` resolves once the step under way has ended. */
export interface Running {
  stop(): Promise<void>;
}

const PAUSE_AFTER_ERROR_MS = 250;

/** Waits, but no longer than until the signal. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, signal && { signal }).catch(() => {});
}

/** Repeats `step`, pausing in between. A run of failures is logged once at its start and once at its end. */
export function loop(
  name: string,
  pauseMs: number,
  log: Log,
  step: (signal: AbortSignal) => Promise<unknown>,
): Running {
  const controller = new AbortController();
  const { signal } = controller;
  const ended = (async (): Promise<void> => {
    let failure: string | undefined;
    while (!signal.aborted) {
      try {
        await step(signal);
        if (failure !== undefined) log.info({ loop: name }, 'background work recovered');
        failure = undefined;
        if (pauseMs > 0) await pause(pauseMs, signal);
      } catch (err) {
        if (failure !== String(err) && !signal.aborted) log.warn({ loop: name, err }, 'background work is failing');
        failure = String(err);
        await pause(Math.max(pauseMs, PAUSE_AFTER_ERROR_MS), signal);
      }
    }
  })();
  return {
    stop: () => {
      controller.abort();
      return ended;
    },
  };
}

export function together(parts: readonly Running[]): Running {
  return {
    stop: async () => {
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}

/** Waits for `work` to settle, but at most `ms`. The work goes on either way. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  await new Promise<void>((resolve) => {
    const timer = globalThis.setTimeout(resolve, ms);
    const done = (): void => resolve(clearTimeout(timer));
    work.then(done, done);
  });
}
