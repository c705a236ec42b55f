// The promises about what buyers and operators were told.
import { leavesDoubt, type Reply } from '../../src/tools/crowd/record.ts';
import { type Breach, type Evidence, groupBy, type Harm, type OrderRow, type Said, textOf } from './evidence.ts';

/** slots.ts checks that the last two came at their time. */
const REFUSALS = ['sold_out', 'limit_reached', 'not_started', 'ended'];

const isRefusal = ({ step, status }: Said): boolean =>
  step === 'buy' && status >= 400 && status < 500 && status !== 429;

/** Each row must come from one request that a buyer sent, with all its lines, or from one place in line. */
export function* checkOrigins({ orders, answers }: Evidence): Generator<Breach> {
  const byBuyer = groupBy(answers, (answer) => answer.buyerId);
  for (const order of orders) {
    const said = byBuyer.get(order.buyer_id) ?? [];
    const requested = textOf(order.detail?.asked ?? order.lines);
    const asked = said.some(({ step, id, selection, status, reply }) => {
      if (step === 'buy') return id === order.id && textOf(selection) === requested;
      if (step !== 'join' || !selection.some((line) => textOf([line]) === requested)) return false;
      // A place whose answer was lost has an id that nobody heard.
      return reply.id === order.id || !status || status >= 500;
    });
    if (!asked) yield { promise: 'once', detail: `no request of ${order.buyer_id} accounts for ${order.id}` };
    const wasSent = (wanted: Said['step']): boolean => said.some(({ step, id }) => step === wanted && id === order.id);
    if (requested !== textOf(order.lines) && !wasSent('reduce'))
      yield { promise: 'once', detail: `${order.id} lacks a part that its buyer did not give back` };
    // The shop refunds one unit, however often it sends the call.
    const refunded = order.lines.reduce((sum, line) => sum + (line.refunded ?? 0), 0);
    if (refunded > Number(wasSent('refund'))) yield { promise: 'once', detail: `${order.id} has ${refunded} refunds` };
    const paid = order.status === 'PAID' || order.status === 'REFUND_DUE';
    if (paid && !answers.some(({ step, id }) => step === 'pay' && id === order.id))
      yield { promise: 'no false answer', detail: `${order.id} is ${order.status}, and nobody paid` };
  }
}

/** Why an answer does not fit its row, if it does not. */
function misfit(buyerId: string, reply: Reply, rows: Map<string, OrderRow>): string | undefined {
  const order = reply.order ?? (reply.version === undefined ? undefined : reply);
  const id = reply.requestId ?? reply.id;
  const row = rows.get(id ?? '');
  if (reply.status === 'FAILED') {
    return row?.status === 'FAILED' && row.detail?.code === reply.code ? undefined : `FAILED for ${id} is not stored`;
  }
  if (order === undefined && reply.status !== 'SUCCESS' && reply.status !== 'SERVED') return undefined;
  if (row === undefined || row.status === 'FAILED') return `${reply.status} was said of ${id}, which has no order`;
  if (row.buyer_id !== buyerId) return `${id} was shown to ${buyerId}, and is ${row.buyer_id}'s`;
  if (reply.status === 'SERVED') return undefined;
  const lines = order?.version === 1 ? (row.detail?.asked ?? row.lines) : row.lines;
  if (order === undefined || order.id !== id || textOf(order.lines) !== textOf(lines)) return `${id} was shown wrongly`;
  const { version = 0, status } = order;
  const final = version === row.version || status === 'PAID' || status === 'REFUND_DUE';
  if (version > row.version || (final && status !== row.status))
    return `${id} was ${status} at version ${version}, and is ${row.status} at ${row.version}`;
  return undefined;
}

export function* checkAnswers({ answers, pushed, orders, harms }: Evidence): Generator<Breach> {
  // An instance may hear of the end of a quarantine a moment late.
  const refusals = harms.includes('ledger lost') ? [...REFUSALS, 'paused'] : REFUSALS;
  const rows = new Map(orders.map((order) => [order.id, order]));
  for (const { buyerId, reply } of [...answers.filter((answer) => answer.step !== 'page'), ...pushed]) {
    const detail = misfit(buyerId, reply, rows);
    if (detail) yield { promise: 'no false answer', detail };
  }
  for (const answer of answers) {
    const { step, id, reply } = answer;
    if ((isRefusal(answer) && !refusals.includes(reply.code ?? '')) || answer.status === 401)
      yield { promise: 'no false answer', detail: `a sound ${step} call was refused as ${reply.code}` };
    if (reply.code === 'unknown_order' || reply.code === 'unknown_sale')
      yield { promise: 'no false answer', detail: `${step} of ${id ?? 'the sale'} met ${reply.code}` };
  }
}

/** Follows each request from its first attempt to its last answer. */
export function* checkRequests({ answers, orders, harms, departures }: Evidence): Generator<Breach> {
  const rows = new Map(orders.map((order) => [order.id, order]));
  const calls = answers.filter(({ step }) => step === 'buy' || step === 'poll');
  for (const [id, said] of groupBy(calls, (answer) => answer.id as string)) {
    const row = rows.get(id);
    for (const [index, answer] of said.entries()) {
      const earlier = said.slice(0, index);
      if (answer.reply.code === 'unknown_request' && !harms.includes('gate lost'))
        yield { promise: 'every request ends', detail: `${id} was forgotten, though Redis lost nothing` };
      if (row === undefined || !isRefusal(answer)) continue;
      // A refusal is stored only after an attempt whose outcome was unknown, and never leaves room for an order.
      if (row.status !== 'FAILED' || !earlier.some(leavesDoubt))
        yield { promise: 'no false answer', detail: `${id} was refused as ${answer.reply.code}, and is ${row.status}` };
    }
    const last = said.at(-1) as Said;
    if (row === undefined && !isRefusal(last))
      yield { promise: 'every request ends', detail: `${id} has no result: ${last.reply.code ?? last.reply.status}` };
  }
  const gaveUp = departures.filter(({ outcome }) => outcome === 'gave_up').length;
  if (gaveUp > 0) yield { promise: 'every request ends', detail: `${gaveUp} buyers never got a final answer` };
}

const SERVED_BY: Record<string, Harm> = {
  page: 'pages away',
  pay: 'admin away',
  refund: 'admin away',
  operator: 'admin away',
};

/** Every call gets an answer, unless the fault took away the very process or reply. None gets an internal error. */
export function* checkService({ answers, probes, harms, deadLetters }: Evidence): Generator<Breach> {
  // The crowd sends no bad request, so a dead letter is an outage that was blamed on a buyer.
  for (const id of deadLetters) yield { promise: 'stays up', detail: `${id} became a dead letter` };
  const calls = [...answers, ...probes.map((probe) => ({ ...probe, step: 'operator' }))];
  for (const { step, status, reply, retryAfterMs } of calls) {
    const detail = `${step} got ${status || 'no answer'}: ${reply.code}`;
    const wrong =
      status === 0
        ? !harms.includes(SERVED_BY[step] ?? 'gateway away')
        : status === 503 || status === 429
          ? retryAfterMs === undefined || (step === 'operator' && !harms.includes('ledger away'))
          : status >= 500 || (step === 'operator' && status !== 200);
    if (wrong) yield { promise: 'stays up', detail };
  }
}
