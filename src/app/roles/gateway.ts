import { Admission } from '../../checkout/admission/admission.ts';
import { ByGate } from '../../checkout/admission/by-gate.ts';
import { FlowControl } from '../../checkout/admission/flow.ts';
import { FromMemory } from '../../checkout/admission/from-memory.ts';
import { InProcess } from '../../checkout/admission/in-process.ts';
import { PurchaseRates } from '../../checkout/admission/rates.ts';
import { Checkout } from '../../checkout/checkout.ts';
import type { Funnels } from '../../checkout/funnels.ts';
import { Tokens } from '../../checkout/tokens.ts';
import { Waiters } from '../../checkout/waiters.ts';
import { Codes } from '../../features/codes/codes.ts';
import { Redemptions } from '../../features/codes/redemptions.ts';
import { redeemRoute } from '../../features/codes/routes.ts';
import { DrawSigner } from '../../features/draw/signer.ts';
import { Lines } from '../../features/line/lines.ts';
import { lineRoutes } from '../../features/line/routes.ts';
import { buyerOrderRoutes } from '../../features/orders/buyer-routes.ts';
import { Orders } from '../../features/orders/orders.ts';
import type { Boards } from '../../features/room/boards.ts';
import type { Passes } from '../../features/room/passes.ts';
import { Reporter } from '../../features/room/reporter.ts';
import { Rooms } from '../../features/room/rooms.ts';
import { enterRoute } from '../../features/room/routes.ts';
import { type BuyerChecks, requireBuyer } from '../../http/identity/require-buyer.ts';
import { checkoutRoutes } from '../../http/routes/checkout.ts';
import type { Server } from '../../http/server.ts';
import type { Feeds } from '../../journal/feeds.ts';
import { MAX_SILENCE_MS } from '../../journal/watcher.ts';
import { Screen } from '../../ledger/commit/screen.ts';
import { loop, type Running, together } from '../../platform/loop.ts';
import type { Core } from '../core.ts';
import { observeBacklog, type Telemetry } from '../observe.ts';
import type { Stores } from '../stores.ts';

const BACKLOG_EVERY_MS = 500;
const FORGET_EVERY_MS = 5_000;

/** What the gateway shares with the process's other roles. */
interface Shared {
  buyerChecks: BuyerChecks;
  funnels: Funnels;
  passes: Passes;
  boards: Boards;
  feeds: Feeds;
}

/** All that a buyer does with a login over HTTP: the waiting room, the checkout, their orders, and their place in line. */
export function startGateway(
  server: Server,
  { database, deployment, gate, queue, notices }: Stores,
  { catalog, committer: unscreened, settings, clock, watcher, hub, quarantine }: Core,
  { log, metrics, tracing }: Telemetry,
  { buyerChecks, funnels, passes, boards, feeds }: Shared,
): Running {
  const committer = new Screen(database, unscreened);
  const tokens = new Tokens(deployment.tokenKey);
  const flow = new FlowControl(
    settings,
    clock.now,
    () => database.state !== 'up' || watcher.silenceMs > MAX_SILENCE_MS,
  );
  observeBacklog(flow, metrics);
  const rates = new PurchaseRates(settings);
  // Only one process can use a SQLite ledger, so that process makes every commit.
  const hearsOpenings = (): boolean => database.dialect.name === 'sqlite' || notices?.listening === true;
  const fromMemory = new FromMemory({ database, gate, hearsOpenings, rates, clock, metrics });
  hub.listen((head) => fromMemory.noteHead(head));
  quarantine.listen(() => fromMemory.forgetAll());
  const admission = new Admission(
    gate && new ByGate(gate, flow, metrics),
    new InProcess({ database, committer, rates, clock, metrics }),
    fromMemory,
  );
  const waiters = new Waiters(feeds, admission);
  server.http.addHook('preClose', async () => waiters.drain());
  const reporter = new Reporter(database);
  const codes = new Codes({ redemptions: new Redemptions(database, clock.now), passes, clock });
  const entrance = new Rooms({ passes, codes, boards, reporter, clock });
  const checkout = new Checkout({ catalog, tokens, entrance, admission, funnels, settings, clock, tracing });

  server.addScope({ tag: 'buyer', login: 'buyer' }, (scope) => {
    server.shedder.guard(scope);
    requireBuyer(scope, buyerChecks);
    enterRoute(scope, catalog, entrance);
    redeemRoute(scope, catalog, codes);
    checkoutRoutes(scope, { checkout, waiters, shedder: server.shedder });
    buyerOrderRoutes(scope, { database, catalog, orders: new Orders(database, committer) });
    lineRoutes(scope, {
      blocking: buyerChecks.blocking,
      signer: new DrawSigner(deployment.tokenKey),
      catalog,
      lines: new Lines(database, committer, gate),
      committer,
      tokens,
      entrance,
      settings,
      clock,
    });
  });
  const jobs = [reporter.start(log), loop('outlooks', FORGET_EVERY_MS, log, async () => fromMemory.forgetIdle())];
  if (queue) jobs.push(loop('backlog', BACKLOG_EVERY_MS, log, () => flow.measure(queue)));
  return together(jobs);
}
