import Type from 'typebox';
import { RequestId, SaleId } from '../../api/common.ts';
import { PurchaseInput, Result, Token, TokenInput } from '../../api/orders.ts';
import { formatTime } from '../../api/strings.ts';
import { resultView } from '../../api/views.ts';
import type { Engine } from '../../app/engine.ts';
import { mayEnter, standingOf } from '../../checkout/eligibility.ts';
import { traceFrom } from '../../platform/telemetry/trace.ts';
import { isRefusal } from '../../sale/commands.ts';
import { sendProblem, sendRefusal } from '../problems.ts';
import type { Http } from '../routing.ts';

type Needs = Pick<Engine, 'catalog' | 'tokens' | 'purchases' | 'settings' | 'clock' | 'funnels' | 'tracing'>;

export function purchaseRoutes(
  http: Http,
  { catalog, tokens, purchases, settings, clock, funnels, tracing }: Needs,
): void {
  http.post(
    '/seckill/token',
    {
      config: { limitedAs: 'token' },
      schema: { summary: 'Fetch a purchase token', body: TokenInput, response: { 200: Token } },
    },
    async ({ body: { saleId }, buyer }, reply) => {
      const sale = await catalog.visible(saleId);
      if (sale === undefined || !mayEnter(sale, buyer)) return sendProblem(reply, 'unknown_sale');
      const { token, requestId, expiresAt } = tokens.issue(saleId, buyer.id, clock.now());
      return { token, requestId, expiresAt: formatTime(expiresAt) };
    },
  );

  http.post(
    '/seckill',
    { schema: { summary: 'Buy', body: PurchaseInput, response: { 200: Result, 202: Result } } },
    async ({ body, buyer, headers }, reply) => {
      const { saleId, sku, quantity = 1, channel = '', retry = false } = body;
      const sale = await catalog.visible(saleId);
      if (sale === undefined || !mayEnter(sale, buyer)) return sendProblem(reply, 'unknown_sale');
      const funnel = funnels.of(saleId);
      funnel.arrived++;
      const ticket = tokens.open(body.token, saleId, buyer.id);
      if (ticket === undefined) return sendProblem(reply, 'invalid_token', { field: 'token' });

      const now = clock.now();
      const standing = standingOf(sale, buyer, settings.current, now);
      const veto = now >= ticket.expiresAt ? 'token_expired' : standing.veto;
      const parent = traceFrom(headers.traceparent);
      const span = tracing?.start('POST /seckill', 'SERVER', parent);
      const trace = span?.traceparent ?? parent;
      const request = { id: ticket.requestId, buyerId: buyer.id, sku, quantity, channel, trace };
      const answer = await purchases.buy(sale, { request, veto, early: standing.early }, retry);
      // A crowd of losers would push the winners' spans out of the exporter's queue, so theirs go only if asked for.
      if (span && (parent !== '' || !isRefusal(answer))) {
        const outcome = isRefusal(answer) ? answer.refused : answer.status;
        span.end({ 'spillway.sale': saleId, 'spillway.request': request.id, 'spillway.outcome': outcome });
      }
      if (isRefusal(answer)) {
        if (answer.refused === 'sold_out') funnel.soldOut++;
        else if (answer.refused === 'rate_limited' || answer.refused === 'limit_reached') funnel.limited++;
        return sendRefusal(reply, !sale.terms.showStock && answer.available ? { refused: 'sold_out' } : answer);
      }
      funnel.admitted++;
      reply.outcome = answer.status === 'PROCESSING' ? 'processing' : answer.status === 'FAILED' ? 'failed' : 'success';
      reply.code(answer.status === 'PROCESSING' ? 202 : 200);
      return resultView(sale, answer);
    },
  );

  http.get(
    '/seckill/result/poll',
    {
      config: { limitedAs: 'poll' },
      schema: {
        summary: 'Read what became of a request',
        querystring: Type.Object({ saleId: SaleId, requestId: RequestId }),
        response: { 200: Result },
      },
    },
    async ({ query: { saleId, requestId }, buyer }, reply) => {
      reply.header('cache-control', 'no-store');
      const sale = await catalog.visible(saleId);
      const progress = sale && mayEnter(sale, buyer) && (await purchases.poll(saleId, buyer.id, requestId));
      return progress ? resultView(sale, progress) : sendProblem(reply, 'unknown_request');
    },
  );
}
