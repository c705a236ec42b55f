import { DEFAULT_PAGE, readCursor } from '../../api/common.ts';
import { AdminSalePage, type AdminSaleSummary, SaleQuery, toSelection } from '../../api/sale-lists.ts';
import { adminSaleView } from '../../api/views.ts';
import { parseSaleCursor, saleCursor } from '../../formats/cursors.ts';
import type { Http } from '../../http/routing.ts';
import { listSales, listSummaries, type SalesPage, type SummedSale } from '../../ledger/sale-lists.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { SaleSort } from '../../sale/listing.ts';
import type { Sale } from '../../sale/model.ts';
import type { LiveSettings } from '../settings/live-settings.ts';

interface Needs {
  database: Database;
  settings: LiveSettings;
  clock: Clock;
}

export function saleListRoute(http: Http, { database, settings, clock }: Needs): void {
  http.get(
    '/admin/sales',
    {
      config: { sales: 'filtered' },
      schema: { summary: 'List sales by state and date', querystring: SaleQuery, response: { 200: AdminSalePage } },
    },
    async ({ query, keyLimits }) => {
      const { sort, view, limit = DEFAULT_PAGE } = query;
      const after = readCursor(query.cursor, (text) => parseSaleCursor(sort, text));
      // One time for the filter and for the answer, so that each sale shows a state that was asked for.
      const [now, allPaused] = [Math.floor(clock.now()), settings.current.paused];
      const request = { ...toSelection(query), only: keyLimits.sales, after, limit, now, allPaused };
      if (view === 'summary') {
        const page = await listSummaries(database, request);
        return { sales: page.sales.map((sale) => summaryView(sale, allPaused, now)), next: nextOf(page, sort) };
      }
      const page = await listSales(database, request);
      return { sales: page.sales.map((sale) => adminSaleView(sale, allPaused, now)), next: nextOf(page, sort) };
    },
  );
}

function summaryView({ itemCount, units, ...sale }: SummedSale, allPaused: boolean, now: number): AdminSaleSummary {
  const { items: _none, ...view } = adminSaleView({ ...sale, items: [], pools: [] }, allPaused, now);
  return { ...view, itemCount, units };
}

function nextOf({ sales, more }: SalesPage<Sale>, sort: SaleSort): string | null {
  const last = more ? sales.at(-1) : undefined;
  return last ? saleCursor(sort, { id: last.id, startsAt: last.terms.startsAt }) : null;
}
