import type { FastifyInstance } from 'fastify';
import { SalePages } from '../../catalog/pages.ts';
import { Funnels } from '../../checkout/funnels.ts';
import { startRecordingUptime } from '../../features/expiry/downtime.ts';
import { startHeartbeat } from '../../features/instances/heartbeat.ts';
import { watchRoles } from '../../features/instances/missing-roles.ts';
import { ApiKeys } from '../../features/keys/api-keys.ts';
import { requireAdmin } from '../../features/keys/require-key.ts';
import { withRehearsals } from '../../features/rehearsal/identity.ts';
import { Boards } from '../../features/room/boards.ts';
import { Passes } from '../../features/room/passes.ts';
import { Signer } from '../../features/signing-keys/signer.ts';
import { Blocking } from '../../http/identity/blocking.ts';
import { CallRates } from '../../http/identity/call-rates.ts';
import { createIdentity } from '../../http/identity/identity.ts';
import { healthRoutes } from '../../http/routes/health.ts';
import { metricsRoute } from '../../http/routes/metrics.ts';
import { pageRoutes } from '../../http/routes/pages.ts';
import { createServer } from '../../http/server.ts';
import { Feeds } from '../../journal/feeds.ts';
import { WATCH_EVERY_MS } from '../../journal/watcher.ts';
import { loop, type Running, together } from '../../platform/loop.ts';
import { startWorker } from '../../queue/worker.ts';
import type { Config } from '../config.ts';
import type { Core } from '../core.ts';
import type { Telemetry } from '../observe.ts';
import type { Stores } from '../stores.ts';
import { addAdmin } from './admin.ts';
import { addCatalog } from './catalog.ts';
import { startGateway } from './gateway.ts';
import { addPush } from './push.ts';
import { startScheduler } from './scheduler.ts';

/** While the database rejects every order, this is how soon its mending is noticed. */
const TRIAL_EVERY_MS = 1_000;

/** Gives the server the routes of this process's roles, and starts their background work. */
export async function startRoles(
  { roles, adminKey, identity, trustedProxies, beacon }: Config,
  stores: Stores,
  core: Core,
  telemetry: Telemetry,
): Promise<{ http: FastifyInstance; jobs: Running }> {
  const { database, deployment, gate, queue, notices } = stores;
  const { settings, clock, watcher, committer } = core;
  const { log, metrics } = telemetry;
  const server = await createServer(settings, metrics, log);
  const keys = new ApiKeys(database);
  const funnels = new Funnels();
  const pages = new SalePages(database, gate, settings);
  core.hub.listen(({ saleId, headId }) => pages.noteHead(saleId, headId));
  const feeds = new Feeds(database);
  core.hub.listen(({ saleId, headId, entry }) => feeds.wake(saleId, headId, entry));
  server.http.addHook('onClose', async () => feeds.closeAll());
  const boards = new Boards(database, pages, clock.now);
  const passes = new Passes(await Signer.open(database, 'pass', clock.now));
  const blocking = new Blocking(core.blocks, trustedProxies, log);
  const buyerChecks = identity && {
    identity: withRehearsals(createIdentity(identity, clock.now, log), deployment.tokenKey, clock.now),
    blocking,
    calls: new CallRates(settings),
    now: clock.now,
  };

  // Every process, whatever its roles.
  server.addScope({ tag: 'health' }, (scope) => healthRoutes(scope, { database, watcher, gate, roles }));
  server.addScope({ tag: 'health', login: 'admin' }, (scope) => {
    requireAdmin(scope, adminKey, keys);
    metricsRoute(scope, metrics);
  });
  void server.http.register((scope) => pageRoutes(scope, roles, settings));
  const jobs = [
    loop('watch', WATCH_EVERY_MS, log, () => watcher.tick()),
    database.link.watch(),
    loop('trial', TRIAL_EVERY_MS, log, async () => database.rejection && committer.runTrial()),
    startHeartbeat({ database, log }, roles, () => funnels.report()),
    watchRoles({ database, log, metrics }, roles, queue !== undefined),
  ];

  if (roles.has('catalog')) addCatalog(server, stores, core, { pages, boards });
  if (roles.has('gateway') && buyerChecks)
    jobs.push(startGateway(server, stores, core, telemetry, { buyerChecks, funnels, passes, boards, feeds }));
  if (roles.has('push') && buyerChecks) addPush(server, core, { buyerChecks, feeds });
  if (notices && (roles.has('gateway') || roles.has('push')))
    jobs.push(notices.listen((saleId, headId, opens) => core.hub.announce({ saleId, headId, opens })));
  if (roles.has('admin')) addAdmin(server, stores, core, telemetry, { adminKey, keys, blocking, chain: beacon.chain });
  if (roles.has('admin')) jobs.push(startRecordingUptime(database, log));
  if (roles.has('worker') && queue) jobs.push(startWorker(queue, { database, committer, clock, log, metrics }));
  if (roles.has('scheduler'))
    jobs.push(startScheduler(stores, core, telemetry, { takesPayments: roles.has('admin'), beaconUrls: beacon.urls }));
  return { http: server.http, jobs: together(jobs) };
}
