import Type from 'typebox';
import { RequestId, SaleId } from '../../api/common.ts';
import { readLines } from '../../api/lines.ts';
import { PurchaseInput, Result, Token, TokenInput } from '../../api/orders.ts';
import { formatTime } from '../../api/strings.ts';
import { resultView } from '../../api/views.ts';
import type { Checkout } from '../../checkout/checkout.ts';
import type { Waiters } from '../../checkout/waiters.ts';
import { traceFrom } from '../../platform/telemetry/trace.ts';
import { isRefusal } from '../../sale/commands.ts';
import { preferredWaitSeconds } from '../prefer.ts';
import { sendRefusal } from '../problems.ts';
import type { Http } from '../routing.ts';
import type { Shedder } from '../shedding.ts';

/** The refusals that one item can cause. */
const ABOUT_AN_ITEM: ReadonlySet<string> = new Set([
  'unknown_item',
  'not_started',
  'ended',
  'limit_reached',
  'sold_out',
]);

interface Needs {
  checkout: Checkout;
  waiters: Waiters;
  shedder: Shedder;
}

export function checkoutRoutes(http: Http, { checkout, waiters, shedder }: Needs): void {
  http.post(
    '/seckill/token',
    {
      config: { limitedAs: 'token' },
      schema: { summary: 'Fetch a purchase token', body: TokenInput, response: { 200: Token } },
    },
    async ({ body: { saleId, pass }, buyer }, reply) => {
      const issued = await checkout.issueToken(buyer, saleId, pass);
      return isRefusal(issued) ? sendRefusal(reply, issued) : { ...issued, expiresAt: formatTime(issued.expiresAt) };
    },
  );

  http.post(
    '/seckill',
    {
      config: { answersBlocked: true },
      schema: {
        summary: 'Buy',
        description: 'With `Prefer: wait=N`, a winner waits up to N seconds, and at most 5, for the result.',
        body: PurchaseInput,
        response: { 200: Result, 202: Result },
      },
    },
    async (request, reply) => {
      const { body, buyer, blocked, headers } = request;
      const { saleId, token, channel = '' } = body;
      const lines = readLines(body);
      const attempt = body.inDoubt ? 'in doubt' : body.retry ? 'retry' : 'first';
      const trace = traceFrom(headers.traceparent);
      const answer = await checkout.buy(buyer, { saleId, token, lines, channel, attempt, blocked, trace });
      if (isRefusal(answer)) {
        // A caller who sends `lines` finds the SKU in the same place, however many lines there were.
        const alone = body.lines !== undefined && lines.length === 1 && ABOUT_AN_ITEM.has(answer.refused);
        return sendRefusal(reply, alone ? { ...answer, sku: lines[0]?.sku } : answer);
      }
      let { progress } = answer;
      const seconds = preferredWaitSeconds(headers.prefer);
      if (seconds > 0 && progress.status === 'PROCESSING' && shedder.letWait(request)) {
        const waiting = waiters.wait(saleId, buyer.id, progress.id, seconds * 1_000);
        if (waiting) reply.header('preference-applied', `wait=${seconds}`);
        progress = (await waiting) ?? progress;
      } else if (seconds > 0 && progress.status !== 'PROCESSING') reply.header('preference-applied', `wait=${seconds}`);
      const { status } = progress;
      reply.outcome = status === 'PROCESSING' ? 'processing' : status === 'FAILED' ? 'failed' : 'success';
      reply.code(status === 'PROCESSING' ? 202 : 200);
      return resultView(answer.sale, progress);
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
      const answer = await checkout.poll(buyer, saleId, requestId);
      return isRefusal(answer) ? sendRefusal(reply, answer) : resultView(answer.sale, answer.progress);
    },
  );
}
