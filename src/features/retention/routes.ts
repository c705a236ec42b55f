import Type from 'typebox';
import { IdParams } from '../../api/common.ts';
import { AdminSale } from '../../api/sales.ts';
import { adminSaleView } from '../../api/views.ts';
import { toSale } from '../../formats/rows.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import { readStockedSale, saleRow } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import { isRefusal } from '../../sale/commands.ts';
import { shownState } from '../../sale/model.ts';
import { archiveSale, deleteSale, type RetentionNeeds } from './sales.ts';

export function retentionRoutes(http: Http, needs: RetentionNeeds, clock: Clock): void {
  const { database } = needs;
  const read = async (id: string): Promise<object | undefined> => {
    const row = await database.read((db) => saleRow(db, id));
    const sale = row && toSale(row);
    return sale && { title: sale.terms.title, state: shownState(sale, false, clock.now()) };
  };

  http.delete(
    '/admin/sales/:id',
    {
      config: { activity: { read } },
      schema: {
        summary: 'Delete a sale that never had an order or a place',
        description: 'Its id can then be used again.',
        params: IdParams,
        response: { 204: Type.Null({ description: 'Deleted' }) },
      },
    },
    async ({ params: { id } }, reply) => {
      if (!couldExist(id)) return sendProblem(reply, 'unknown_sale');
      const refusal = await deleteSale(needs, id);
      return refusal ? sendRefusal(reply, refusal) : reply.code(204).send(null);
    },
  );

  http.post(
    '/admin/sales/:id/archive',
    {
      config: { activity: { read } },
      schema: {
        summary: 'Archive an ended sale that has nothing unpaid',
        description: 'This cannot be undone. Orders and payments stay, and refunds can still be recorded.',
        params: IdParams,
        response: { 200: AdminSale },
      },
    },
    async ({ params: { id } }, reply) => {
      if (!couldExist(id)) return sendProblem(reply, 'unknown_sale');
      const outcome = await archiveSale(needs, id);
      if (isRefusal(outcome)) return sendRefusal(reply, outcome);
      const sale = await readStockedSale(database, id);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      reply.header('etag', `"${sale.revision}"`);
      return adminSaleView(sale, false, clock.now());
    },
  );
}
