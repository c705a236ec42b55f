import { Feeds } from '../../features/push/feeds.ts';
import { servePush } from '../../features/push/sockets.ts';
import type { BuyerChecks } from '../../http/identity/require-buyer.ts';
import type { Server } from '../../http/server.ts';
import { type Running, together } from '../../platform/loop.ts';
import type { Core } from '../core.ts';
import type { Stores } from '../stores.ts';

/** Buyers' WebSockets. */
export function startPush(
  { http, shedder, connections }: Server,
  { database, notices }: Stores,
  { catalog, settings, hub }: Core,
  buyerChecks: BuyerChecks,
): Running {
  const feeds = new Feeds(database);
  hub.listen(({ saleId, headId, entry }) => feeds.wake(saleId, headId, entry));
  servePush(http, { ...buyerChecks, catalog, feeds, settings, shedder, connections });
  return together(notices ? [notices.listen((saleId, headId) => hub.announce({ saleId, headId }))] : []);
}
