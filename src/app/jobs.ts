import { startGateSync } from '../features/audit/spot-checks.ts';
import { startExpiry } from '../features/expiry/job.ts';
import { startHeartbeat } from '../features/instances/heartbeat.ts';
import { startLines } from '../features/line/job.ts';
import { startTopics } from '../features/topics/job.ts';
import { startWebhooks } from '../features/webhooks/job.ts';
import { startCompensation } from '../gate/compensate.ts';
import { WATCH_EVERY_MS } from '../journal/watcher.ts';
import { loop, type Running, together } from '../platform/loop.ts';
import type { Role } from '../platform/roles.ts';
import { startWorker } from '../queue/worker.ts';
import type { Engine } from './engine.ts';

const BACKLOG_EVERY_MS = 500;

/** Starts the background loops of these roles. */
export function startJobs(engine: Engine, roles: ReadonlySet<Role>): Running {
  const jobs = [loop('watch', WATCH_EVERY_MS, engine.log, () => engine.watcher.tick())];
  jobs.push(startHeartbeat(engine, roles, () => engine.funnels.report()));
  const { gate, sync, queue, bell, flow, feeds } = engine;
  if (roles.has('gateway') && queue)
    jobs.push(loop('backlog', BACKLOG_EVERY_MS, engine.log, () => flow.measure(queue)));
  if (roles.has('push') && bell) jobs.push(bell.listen((saleId, entryId) => feeds.wake(saleId, entryId)));
  if (roles.has('worker') && queue) jobs.push(startWorker(queue, engine));
  if (roles.has('scheduler') && gate && sync && queue) {
    jobs.push(startGateSync(gate, sync, engine), startCompensation(gate, queue, engine));
  }
  if (roles.has('scheduler')) jobs.push(startExpiry(engine), startLines(engine), startWebhooks(engine));
  if (roles.has('scheduler') && engine.broker) jobs.push(startTopics(engine.broker, engine));
  return together(jobs);
}
