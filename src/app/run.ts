import { type App, buildApp } from './app.ts';
import type { Config } from './config.ts';
import { checkRuntime, DRAIN_DEADLINE_MS, nextStopSignal, tuneGarbageCollector } from './process.ts';

/** Builds the app, has `start` make it listen, and on SIGTERM or SIGINT drains it and ends the process. */
export async function runUntilStopped(config: Config, start: (app: App) => Promise<unknown>): Promise<never> {
  // Before anything else, so that a signal during a migration waits for it too.
  const stopSignal = nextStopSignal();
  void stopSignal.then(() => setTimeout(giveUp, DRAIN_DEADLINE_MS));

  checkRuntime();
  tuneGarbageCollector();
  const app = await buildApp(config);
  try {
    await start(app);
    app.log.info({ signal: await stopSignal }, 'stopping');
  } finally {
    await app.close();
  }
  process.exit(0);
}

function giveUp(): never {
  console.error(`Still draining after ${DRAIN_DEADLINE_MS / 1000} s; exiting. Unanswered requests are safe to resend.`);
  process.exit(1);
}
