import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { InvalidInput, type Problem } from '../api/common.ts';
import { BusyError } from '../platform/errors.ts';
import type { Log } from '../platform/telemetry/log.ts';
import { traceFrom } from '../platform/telemetry/trace.ts';
import type { Refusal } from '../sale/commands.ts';
import { Unauthenticated } from './identity/claims.ts';

const PROBLEMS = {
  invalid_request: [400, 'The request is not valid.'],
  unauthenticated: [401, 'Send "Authorization: Bearer <credential>".'],
  invalid_token: [403, 'This token was not issued to this buyer for this sale.'],
  token_expired: [403, 'This token has expired unspent. Fetch a new one.'],
  invalid_pass: [403, 'This pass was not issued to this buyer for this sale.'],
  invalid_code: [403, 'This access code is unknown, revoked or used up.'],
  not_admitted: [403, "It is not yet this buyer's turn in the waiting room."],
  blocked: [403, 'This buyer or address is blocked.'],
  removed: [403, 'The shop has removed this buyer, or another account of this person, from the line.'],
  not_eligible: [403, 'This sale is not open to this buyer.'],
  forbidden: [403, "This key's scope does not allow that."],
  not_found: [404, 'This instance has no such route.'],
  unknown_sale: [404, 'There is no such sale.'],
  unknown_item: [404, 'This sale has no item with that sku.'],
  unknown_order: [404, 'There is no such order.'],
  unknown_key: [404, 'There is no such API key.'],
  unknown_webhook: [404, 'There is no such webhook.'],
  not_in_line: [404, 'This buyer has no place in this line.'],
  unknown_request: [404, 'No such request is known. Sending it again is safe.'],
  not_started: [409, "The sale, or this item's slot, has not started."],
  ended: [409, "The sale, or this item's slot, has ended."],
  paused: [409, 'The sale is paused.'],
  limit_reached: [409, 'That is more than this buyer may buy.'],
  requires_item: [409, 'This item is sold only in an order with one of the items that it requires.'],
  sold_out: [409, 'Too few units are left.'],
  draw_only: [409, 'This sale is a draw. Enter it at POST /seckill/line.'],
  drawing: [409, 'Entries have closed, and the draw is not finished yet.'],
  not_drawn: [409, 'No draw has been held in this sale.'],
  no_room: [409, 'This sale has no waiting room.'],
  no_line: [409, 'This sale has no waitlist.'],
  line_full: [409, 'The line is full.'],
  in_stock: [409, 'There is no need to wait: this item can be bought now.'],
  already_in_line: [409, 'This buyer has a place for something else. Leave the line first.'],
  stock_below_held: [409, 'The stock is below what is taken.'],
  edit_refused: [409, 'This edit would wrong a buyer.'],
  cursor_diverged: [409, 'This cursor is from another history, as after a restored backup. Read again from the start.'],
  archived: [409, 'This sale is archived. It cannot be edited, and no order can take its units.'],
  invalid_state: [409, 'That cannot be done in this state.'],
  already_paid: [409, 'Another payment has paid this order.'],
  too_many_changes: [409, 'This order has had too many changes.'],
  precondition_failed: [412, 'The sale is not at the revision that was expected.'],
  amount_mismatch: [422, "The amount is not the order's."],
  token_reused: [422, 'This token was spent on another sku or quantity.'],
  rate_limited: [429, 'Too many requests. Wait, and send the same request again.'],
  internal_error: [500, 'Something went wrong. It is in the log.'],
  busy: [503, 'The outcome is unknown. Send the same request again.'],
} as const satisfies Record<string, readonly [status: number, detail: string]>;

export type ProblemCode = keyof typeof PROBLEMS;
export const PROBLEM_CODES = Object.keys(PROBLEMS) as ProblemCode[];
type Extra = Partial<Omit<Problem, 'code'>>;

export function problemOf(code: ProblemCode, extra?: Extra): Problem {
  const [usual, detail] = PROBLEMS[code];
  const status = extra?.status ?? usual;
  return { type: 'about:blank', title: STATUS_CODES[status] ?? '', status, code, detail, ...extra };
}

/** Refusals are sent rather than thrown: most of a crowd is refused, and an exception each would cost more than the work. */
export function sendProblem(reply: FastifyReply, code: ProblemCode, extra?: Extra): FastifyReply {
  const problem = problemOf(code, extra);
  reply.outcome = code;
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  if ((problem.status === 429 || problem.status === 503) && !reply.hasHeader('retry-after'))
    reply.header('retry-after', 1);
  return reply.code(problem.status).type('application/problem+json; charset=utf-8').send(JSON.stringify(problem));
}

export function sendRefusal(reply: FastifyReply, { refused, retryAfterMs, ...extra }: Refusal): FastifyReply {
  if (retryAfterMs !== undefined) reply.header('retry-after', Math.max(1, Math.ceil(retryAfterMs / 1_000)));
  return sendProblem(reply, refused, extra);
}

export type ErrorHandler = (error: FastifyError, request: FastifyRequest, reply: FastifyReply) => FastifyReply;

const BUSY_LOG_EVERY_MS = 5_000;

export function errorHandler(log: Log): ErrorHandler {
  let quietUntil = 0;
  return (error, request, reply) => {
    if (error instanceof InvalidInput) {
      return sendProblem(reply, 'invalid_request', { detail: error.message, field: error.field });
    }
    if (error instanceof Unauthenticated) return sendProblem(reply, 'unauthenticated', { detail: error.message });
    if (error instanceof BusyError) {
      if (performance.now() >= quietUntil) {
        quietUntil = performance.now() + BUSY_LOG_EVERY_MS;
        log.warn({ err: error, route: request.routeOptions.url }, 'answering busy');
      }
      return sendProblem(reply, 'busy');
    }
    const status = error.statusCode ?? 500;
    if (status < 500) return sendProblem(reply, 'invalid_request', { status, detail: explain(error, request) });
    const traceId = traceFrom(request.headers.traceparent).slice(3, 35) || undefined;
    log.error({ err: error, route: request.routeOptions.url, traceId }, 'a request failed');
    return sendProblem(reply, 'internal_error');
  };
}

function explain(error: FastifyError, request: FastifyRequest): string {
  if (error.statusCode === 413) return `The body is larger than ${request.routeOptions.bodyLimit} bytes.`;
  if (error.statusCode === 415) return 'The body must be JSON, with "Content-Type: application/json".';
  return error.message;
}
