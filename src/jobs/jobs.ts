import type { Engine } from '../engine/engine.ts';
import { WATCH_EVERY_MS } from '../engine/watcher.ts';
import { loop, type Running, together } from '../support/loop.ts';
import type { Role } from '../support/roles.ts';
import { startExpiry } from './expire-orders.ts';
import { startGateSync } from './sync-gates.ts';
import { startWebhooks } from './webhooks.ts';
import { startWorker } from './worker.ts';

/** Starts the background loops of these roles. */
export function startJobs(engine: Engine, roles: ReadonlySet<Role>): Running {
  const jobs = [loop('watch', WATCH_EVERY_MS, engine.log, () => engine.watcher.tick())];
  if (roles.has('worker') && engine.queue) jobs.push(startWorker(engine.queue, engine));
  if (roles.has('scheduler') && engine.sync) jobs.push(startGateSync(engine.sync, engine));
  if (roles.has('scheduler')) jobs.push(startExpiry(engine), startWebhooks(engine));
  return together(jobs);
}
