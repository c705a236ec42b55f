// An item sells only in its slot, and is refused for the time only outside it.
import type { Line } from '../../src/tools/crowd/record.ts';
import { type Breach, type Evidence, groupBy, type Terms } from './evidence.ts';

/** An instance knows the database's time only as exactly as its quickest answer from there allows. */
const CLOCK_SLACK_MS = 500;

/** The time in which all these lines are on sale. */
function windowOf({ items, slots }: Terms, lines: readonly Line[]): { from: number; to: number } {
  const own = slots.filter(({ id }) => lines.some((line) => items.find(({ sku }) => sku === line.sku)?.slot === id));
  return {
    from: Math.max(...own.map(({ startsAt }) => Date.parse(startsAt))),
    to: Math.min(...own.map(({ endsAt }) => Date.parse(endsAt))),
  };
}

export function* checkSlots({ terms, orders, answers }: Evidence): Generator<Breach> {
  const attempts = groupBy(
    answers.filter(({ step }) => step === 'buy'),
    (answer) => answer.id as string,
  );
  for (const { id, status, lines, created_at, detail } of orders) {
    if (status === 'FAILED') continue;
    const { from, to } = windowOf(terms, lines);
    // A request that was admitted in time may be committed later, and a lost order is entered later still.
    const reentered = detail?.steps?.some(({ type }) => type === 'order.reentered');
    const askedAt = attempts.get(id)?.[0]?.sentAt ?? (reentered ? 0 : created_at);
    if (created_at < from - CLOCK_SLACK_MS || askedAt > to + CLOCK_SLACK_MS)
      yield { promise: 'never oversold', detail: `${id} was sold outside its slot` };
  }
  for (const [id, said] of attempts) {
    for (const { selection, sentAt, tookMs, reply } of said) {
      const { from, to } = windowOf(terms, selection);
      // A stored refusal is repeated to later attempts.
      const tooEarly = (said[0]?.sentAt ?? sentAt) < from + CLOCK_SLACK_MS;
      const tooLate = sentAt + tookMs > to - CLOCK_SLACK_MS;
      if ((reply.code === 'not_started' && !tooEarly) || (reply.code === 'ended' && !tooLate))
        yield { promise: 'no false answer', detail: `${id} was refused as ${reply.code} while it was on sale` };
    }
  }
}
