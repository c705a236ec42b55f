import { sql } from 'kysely';
import { toSale } from '../../formats/rows.ts';
import { readBooks, readPayments, sumOf } from '../../ledger/money.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Refusal } from '../../sale/commands.ts';
import { ORDER_STATUSES, type OrderStatus } from '../../sale/model.ts';
import type { SaleTotals } from './schemas.ts';

const TOO_LARGE: Refusal = {
  refused: 'invalid_state',
  detail: `A total is above ${Number.MAX_SAFE_INTEGER}, which JSON cannot carry exactly. Add up orders.csv instead.`,
};

/** Orders and payments are read from one snapshot, so the totals add up under traffic too. */
export function readTotals(database: Database, saleId: string): Promise<SaleTotals | Refusal> {
  return database.snapshot<SaleTotals | Refusal>(async (db) => {
    const sale = await db.selectFrom('spillway_sales').selectAll().where('id', '=', saleId).executeTakeFirst();
    if (sale === undefined) return { refused: 'unknown_sale' };
    const groups = await db
      .selectFrom('spillway_orders')
      .select([
        'status',
        sql<number>`count(*)`.as('orders'),
        sql<number>`sum(quantity)`.as('units'),
        sumOf('amount').as('amount'),
        sumOf('refunded_amount').as('refunded'),
      ])
      .where('sale_id', '=', saleId)
      .groupBy('status')
      .execute();
    const payments = await readPayments(db, saleId);
    const books = await readBooks(db, saleId);

    const of = (status: OrderStatus): Omit<(typeof groups)[number], 'status'> =>
      groups.find((group) => group.status === status) ?? { orders: 0, units: 0, amount: 0, refunded: 0 };
    const { currency, requirePayment = true } = toSale(sale).terms;
    const money = {
      received: payments.applied + payments.rejected + payments.returned,
      refunded: books.refunded,
      refundDue: of('REFUND_DUE').amount - of('REFUND_DUE').refunded,
      rejected: payments.rejected + payments.returned,
      toReturn: payments.rejected,
      net: requirePayment ? of('PAID').amount - of('PAID').refunded + books.fees : 0,
      fees: books.fees,
      unpaid: of('UNPAID').amount,
    };
    if (![...Object.values(money), ...groups.map((group) => group.amount)].every(Number.isSafeInteger))
      return TOO_LARGE;

    const tallies = ORDER_STATUSES.map((status) => {
      const { orders, units, amount } = of(status);
      return [status, { orders, units, amount }];
    });
    return { saleId, currency, byStatus: Object.fromEntries(tallies), money };
  });
}
