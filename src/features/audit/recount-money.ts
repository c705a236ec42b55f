import { toSale } from '../../formats/rows.ts';
import { readBooks, readPayments, sumOf } from '../../ledger/money.ts';
import type { SaleRow, Scope } from '../../ledger/tables.ts';
import type { Finding } from './recount.ts';

/** Compares the books, the payments and the orders, which each hold the same money in another form. */
export async function recountMoney({ db, saleId }: Scope, sale: SaleRow): Promise<Finding[]> {
  const books = await readBooks(db, saleId);
  const { applied, rejected, returned } = await readPayments(db, saleId);
  const orders = await db
    .selectFrom('spillway_orders')
    .select([sumOf('amount').as('paid'), sumOf('refunded_amount').as('refunded')])
    .where('sale_id', '=', saleId)
    .where('status', 'in', ['PAID', 'REFUND_DUE', 'REFUNDED'])
    .executeTakeFirst();
  const priced = toSale(sale).terms.requirePayment === false ? undefined : orders;
  const pairs: [what: string, found: number, source: string, expected: number][] = [
    ['the payments in the books', books.cameIn, 'the payments', applied + rejected + returned + books.corrected],
    ['the returns in the books', books.returned, 'the payments', returned],
    ['the refunds and fees in the books', books.refunded + books.fees, 'the orders', priced?.refunded ?? 0],
    ['the applied payments', applied, 'the orders', priced?.paid ?? 0],
  ];
  // Above 2^53 the sums are rounded, and two that are both there cannot be compared.
  return pairs
    .filter(([, found, , expected]) => found !== expected && Number.isSafeInteger(Math.min(found, expected)))
    .map(([what, found, source, expected]) => ({
      code: 'money_mismatch',
      detail: `${what} add up to ${found}, but ${source} make it ${expected}`,
    }));
}
