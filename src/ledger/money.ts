// Sums of one sale's money.
import { type RawBuilder, sql } from 'kysely';
import { PAYMENT_STATES } from '../formats/rows.ts';
import type { Db } from '../platform/sql/dialect.ts';
import type { MoneyType } from '../sale/money.ts';

/**
 * SQLite fails when a sum of integers overflows. With the factor it adds doubles, and the others add decimals: either
 * is exact below 2^53, and if no term is negative, a sum that passes 2^53 never comes out below it.
 */
export const sumOf = (amount: string): RawBuilder<number> => sql<number>`sum(${sql.raw(amount)} * 1.0)`;

/** The payments, by the state that they are in now. */
export async function readPayments(db: Db, saleId: string): Promise<Record<keyof typeof PAYMENT_STATES, number>> {
  const groups = await db
    .selectFrom('spillway_payments')
    .select(['applied', sumOf('amount').as('amount')])
    .where('sale_id', '=', saleId)
    .groupBy('applied')
    .execute();
  const of = (state: keyof typeof PAYMENT_STATES): number =>
    groups.find((group) => group.applied === PAYMENT_STATES[state])?.amount ?? 0;
  return { applied: of('applied'), rejected: of('rejected'), returned: of('returned') };
}

export interface Books {
  /** All that came in. Corrections that lower a payment are in `corrected`, so that no sum has a negative term. */
  cameIn: number;
  corrected: number;
  refunded: number;
  returned: number;
  fees: number;
}

export async function readBooks(db: Db, saleId: string): Promise<Books> {
  const groups = await db
    .selectFrom('spillway_money')
    .select([
      'kind',
      sumOf('(case when amount > 0 then amount else 0 end)').as('came_in'),
      sumOf('(case when amount < 0 then -amount else 0 end)').as('went_out'),
      sumOf('fee').as('fees'),
    ])
    .where('sale_id', '=', saleId)
    .groupBy('kind')
    .execute();
  const of = (type: MoneyType): Omit<(typeof groups)[number], 'kind'> =>
    groups.find((group) => group.kind === type) ?? { came_in: 0, went_out: 0, fees: 0 };
  return {
    cameIn: of('payment').came_in + of('correction').came_in,
    corrected: of('correction').went_out,
    refunded: of('refund').went_out,
    returned: of('return').went_out,
    fees: of('refund').fees,
  };
}
