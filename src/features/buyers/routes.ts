import { sendRefusal } from '../../http/problems.ts';
import type { Http } from '../../http/routing.ts';
import { isRefusal } from '../../sale/commands.ts';
import { type ErasureNeeds, eraseBuyer } from './erase.ts';
import { type ExportNeeds, exportBuyer } from './export.ts';
import { BuyerExport, BuyerParams, ErasureReport } from './schemas.ts';

export function buyerRoutes(http: Http, needs: ExportNeeds & ErasureNeeds): void {
  http.get(
    '/admin/buyers/:id',
    {
      schema: {
        summary: 'Export all that is kept about a buyer',
        description: 'For an id that Spillway does not know, every list is empty.',
        params: BuyerParams,
        response: { 200: BuyerExport },
      },
    },
    ({ params: { id } }) => exportBuyer(needs, id),
  );

  http.delete(
    '/admin/buyers/:id',
    {
      config: { activity: { action: 'buyer.erase' } },
      schema: {
        summary: "Put a random pseudonym in the place of a buyer's id",
        description: 'This cannot be undone. It is refused while a sale, an order or a block still needs the id.',
        params: BuyerParams,
        response: { 200: ErasureReport },
      },
    },
    async (request, reply) => {
      const outcome = await eraseBuyer(needs, request.params.id);
      if (isRefusal(outcome)) return sendRefusal(reply, outcome);
      request.changes = [
        { field: 'pseudonym', to: outcome.pseudonym },
        { field: 'sales', to: outcome.sales },
      ];
      return outcome;
    },
  );
}
