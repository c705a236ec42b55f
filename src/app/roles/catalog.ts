import { SalePages } from '../../catalog/pages.ts';
import { proofRoute } from '../../features/draw/routes.ts';
import { catalogRoutes } from '../../http/routes/catalog.ts';
import type { Server } from '../../http/server.ts';
import type { Core } from '../core.ts';
import type { Stores } from '../stores.ts';

/** Sale pages and the proofs of draws: all that needs no login. */
export function addCatalog(server: Server, { database, gate }: Stores, { catalog, settings, clock, hub }: Core): void {
  const pages = new SalePages(database, gate, settings);
  hub.listen(({ saleId, headId }) => pages.noteHead(saleId, headId));
  server.addScope({ tag: 'catalog' }, (scope) => {
    server.shedder.guard(scope);
    catalogRoutes(scope, { catalog, pages, clock });
    proofRoute(scope, { catalog, database });
  });
}
