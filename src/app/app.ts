import type { FastifyInstance } from 'fastify';
import { guardLedger } from '../features/quarantine/guard.ts';
import { carryOver } from '../gate/carry-over.ts';
import { ACCEPT_BACKLOG, lengthenAcceptQueueOnBun } from '../http/accept-queue.ts';
import { openFiles } from '../http/open-files.ts';
import { StartError } from '../platform/errors.ts';
import { createLog, type Log } from '../platform/telemetry/log.ts';
import { Metrics } from '../platform/telemetry/metrics.ts';
import type { Config } from './config.ts';
import { type Core, createCore } from './core.ts';
import { observeStores } from './observe.ts';
import { RUNTIME } from './process.ts';
import { startRoles } from './roles/roles.ts';
import { openStores, type Stores } from './stores.ts';

export interface App {
  /** Not yet listening, so that routes can still be added. */
  http: FastifyInstance;
  stores: Stores;
  core: Core;
  log: Log;
  /** Resolves to the base URL. */
  listen(): Promise<string>;
  /** Answers the requests in flight, finishes the messages being handled, and closes the stores. */
  close(): Promise<void>;
}

export async function buildApp(config: Config): Promise<App> {
  const log = createLog(config.logLevel);
  const closers: (() => unknown)[] = [];
  const closeAll = async (): Promise<void> => {
    for (const close of closers.toReversed()) await close();
  };
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= closeAll());

  try {
    const tracing = config.otlpUrl
      ? (await import('../platform/telemetry/otlp.ts')).exportTraces(config.otlpUrl)
      : undefined;
    closers.push(() => tracing?.close());
    const stores = await openStores(config, log, (closer) => closers.push(closer));
    const telemetry = { log, metrics: new Metrics(), tracing };
    observeStores(stores, telemetry);
    const core = await createCore(stores, telemetry);
    closers.push((await guardLedger(config.database, { ...core, database: stores.database, log })).stop);
    if (stores.redis) {
      const needs = { ...telemetry, ...core, database: stores.database };
      closers.push((await carryOver(stores.redis, stores.deployment.id, needs)).stop);
    }
    const { http, jobs } = await startRoles(config, stores, core, telemetry);
    closers.push(jobs.stop, () => http.close());
    return { http, stores, core, log, close, listen: () => listen(http, config, log) };
  } catch (error) {
    await close();
    throw error;
  }
}

async function listen(http: FastifyInstance, { host, port, roles, processes }: Config, log: Log): Promise<string> {
  await http.ready();
  const url = await http.listen({ host, port, backlog: ACCEPT_BACKLOG }).catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EADDRINUSE' ? 'the port is in use' : error.message;
    throw new StartError(
      `Cannot listen on ${host}:${port}: ${reason}. Set SPILLWAY_PORT or SPILLWAY_HOST to another value.`,
    );
  });
  lengthenAcceptQueueOnBun();
  // Of several processes, the parent says `listening`, once they all are.
  log.info(
    { url, runtime: RUNTIME, ...openFiles(), roles: [...roles] },
    processes === 1 ? 'listening' : 'a process is ready',
  );
  return url;
}
