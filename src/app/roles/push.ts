import { servePush } from '../../features/push/sockets.ts';
import type { BuyerChecks } from '../../http/identity/require-buyer.ts';
import type { Server } from '../../http/server.ts';
import type { Feeds } from '../../journal/feeds.ts';
import type { Core } from '../core.ts';

/** Buyers' WebSockets. */
export function addPush(
  { http, shedder, connections }: Server,
  { catalog, settings }: Core,
  { buyerChecks, feeds }: { buyerChecks: BuyerChecks; feeds: Feeds },
): void {
  servePush(http, { ...buyerChecks, catalog, feeds, settings, shedder, connections });
}
