import { IdParams, InvalidInput } from '../../api/common.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import { isRefusal } from '../../sale/commands.ts';
import { inputsOf } from '../activity/redact.ts';
import { type CancelNeeds, cancelSale } from './cancel-sale.ts';
import { CancelInput, CancelReport } from './schemas.ts';

export function cancellationRoute(http: Http, needs: CancelNeeds): void {
  http.post(
    '/admin/sales/:id/cancel',
    {
      schema: {
        summary: 'Cancel a sale, or some of its items, for good',
        description:
          'Cancels the unpaid orders, and marks the paid ones as due a refund. Repeat it until it is `done`.',
        params: IdParams,
        body: CancelInput,
        response: { 200: CancelReport },
      },
    },
    async (request, reply) => {
      const { params, body, actor } = request;
      if (body.reason.trim() === '') throw new InvalidInput('reason', 'must not be empty');
      if (!couldExist(params.id)) return sendProblem(reply, 'unknown_sale');
      const outcome = await cancelSale(needs, params.id, body, actor);
      if (isRefusal(outcome)) return sendRefusal(reply, outcome);
      const { cancelled, refundDue } = outcome.report;
      request.changes = outcome.changed ? inputsOf({ ...body, cancelled, refundDue }) : [];
      return outcome.report;
    },
  );
}
