import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, PageQuery } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import { askedView } from '../../api/views.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import { listDeadLetters } from '../../queue/dead-letters.ts';
import { reaches } from '../keys/sale-limits.ts';
import { type InquiryNeeds, inquire, inquireForBuyer } from './inquiries.ts';
import { DeadLetterPage, RequestList, RequestReport, RequestSearch } from './schemas.ts';

export function requestRoutes(http: Http, needs: InquiryNeeds): void {
  http.get(
    '/admin/dead-letters',
    {
      config: { sales: 'filtered' },
      schema: {
        summary: 'List the requests that the workers gave up on, newest first',
        querystring: Type.Object(PageQuery),
        response: { 200: DeadLetterPage },
      },
    },
    async ({ query: { limit = DEFAULT_PAGE, cursor }, keyLimits }) => {
      const { rows, next } = pageOf(
        await listDeadLetters(needs.database, cursor, limit + 1, keyLimits.sales),
        limit,
        (row) => row.request.id,
      );
      const deadLetters = rows.map(({ request, failedAt, ...rest }) => {
        return {
          ...rest,
          requestId: request.id,
          buyerId: request.buyerId,
          ...askedView(request),
          failedAt: formatTime(failedAt),
        };
      });
      return { deadLetters, next };
    },
  );

  http.get(
    '/admin/requests/:id',
    {
      config: { sales: 'filtered' },
      schema: { summary: 'Tell what became of a purchase', params: IdParams, response: { 200: RequestReport } },
    },
    async ({ params: { id }, keyLimits }, reply) => {
      const report = couldExist(id) ? await inquire(needs, id) : undefined;
      if (report === undefined) return sendProblem(reply, 'unknown_request');
      if (reaches(keyLimits, report.saleId)) return report;
      return sendProblem(reply, 'forbidden', { detail: 'This request is in a sale that this key is not for.' });
    },
  );

  http.get(
    '/admin/requests',
    {
      config: { sales: 'filtered' },
      schema: {
        summary: "List a buyer's purchases that are processing or have failed, newest first",
        querystring: RequestSearch,
        response: { 200: RequestList },
      },
    },
    async ({ query, keyLimits }) => {
      const { requests, complete } = await inquireForBuyer(needs, query.buyerId);
      return { requests: requests.filter(({ saleId }) => reaches(keyLimits, saleId)), complete };
    },
  );
}
