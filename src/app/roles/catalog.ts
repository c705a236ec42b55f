import type { SalePages } from '../../catalog/pages.ts';
import { proofRoute } from '../../features/draw/routes.ts';
import type { Boards } from '../../features/room/boards.ts';
import { publicRoomRoute } from '../../features/room/routes.ts';
import { catalogRoutes } from '../../http/routes/catalog.ts';
import type { Server } from '../../http/server.ts';
import type { Core } from '../core.ts';
import type { Stores } from '../stores.ts';

/** Sale pages, the progress of rooms and the proofs of draws: all that needs no login. */
export function addCatalog(
  server: Server,
  { database }: Stores,
  { catalog, settings, clock }: Core,
  { pages, boards }: { pages: SalePages; boards: Boards },
): void {
  server.addScope({ tag: 'catalog' }, (scope) => {
    server.shedder.guard(scope);
    catalogRoutes(scope, { catalog, pages, settings, clock });
    publicRoomRoute(scope, { catalog, boards, settings, clock });
    proofRoute(scope, { catalog, database });
  });
}
