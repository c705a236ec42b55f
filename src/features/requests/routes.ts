import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, PageQuery } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import { askedView } from '../../api/views.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import { listDeadLetters } from '../../queue/dead-letters.ts';
import { type InquiryNeeds, inquire, inquireForBuyer } from './inquiries.ts';
import { DeadLetterPage, RequestList, RequestReport, RequestSearch } from './schemas.ts';

export function requestRoutes(http: Http, needs: InquiryNeeds): void {
  http.get(
    '/admin/dead-letters',
    {
      schema: {
        summary: 'List the requests that the workers gave up on, newest first',
        querystring: Type.Object(PageQuery),
        response: { 200: DeadLetterPage },
      },
    },
    async ({ query: { limit = DEFAULT_PAGE, cursor } }) => {
      const { rows, next } = pageOf(
        await listDeadLetters(needs.database, cursor, limit + 1),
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
    { schema: { summary: 'Tell what became of a purchase', params: IdParams, response: { 200: RequestReport } } },
    async ({ params: { id } }, reply) =>
      (couldExist(id) ? await inquire(needs, id) : undefined) ?? sendProblem(reply, 'unknown_request'),
  );

  http.get(
    '/admin/requests',
    {
      schema: {
        summary: "List a buyer's purchases that are processing or have failed, newest first",
        querystring: RequestSearch,
        response: { 200: RequestList },
      },
    },
    ({ query }) => inquireForBuyer(needs, query.buyerId),
  );
}
