import { toMajor } from '../../api/money.ts';
import { formatTime } from '../../api/strings.ts';
import type { MoneyRow } from '../../ledger/tables.ts';
import type { Database } from '../../platform/sql/database.ts';
import { LIMITS } from '../../sale/limits.ts';
import { isRehearsalId } from '../rehearsal/schemas.ts';
import { type Columns, csvFile } from './csv.ts';

export interface MoneyFilter {
  from: number;
  /** The first moment that is left out. */
  to: number;
  /** The only sales to read. */
  sales: readonly string[] | undefined;
}

const COLUMNS: Columns<MoneyRow> = {
  at: (row) => formatTime(row.moved_at),
  type: (row) => row.kind,
  saleId: (row, text) => text(row.sale_id),
  orderId: (row, text) => text(row.order_id),
  paymentId: (row, text) => text(row.payment_id ?? ''),
  refundId: (row, text) => text(row.refund_id ?? ''),
  currency: (row) => row.currency,
  amount: (row) => row.amount,
  decimalAmount: (row) => (row.amount < 0 ? '-' : '') + toMajor(Math.abs(row.amount), row.currency),
  fee: (row) => row.fee,
  code: (row) => row.code ?? '',
};

/** Oldest first. No connection is held between pages, so a slow reader costs the database nothing. */
async function* pagesOfMoney(database: Database, { from, to, sales }: MoneyFilter): AsyncGenerator<MoneyRow[]> {
  for (let after: Pick<MoneyRow, 'moved_at' | 'id'> | undefined = { moved_at: from, id: '' }; after; ) {
    const { moved_at, id } = after;
    // A page for a few sales may pass over many rows of others, so it gets a snapshot's longer deadline.
    const rows: MoneyRow[] = await database.snapshot((db) => {
      const query = db
        .selectFrom('spillway_money')
        .selectAll()
        .where('moved_at', '>=', moved_at)
        .where('moved_at', '<', to)
        .where((eb) => eb.or([eb('moved_at', '>', moved_at), eb('id', '>', id)]))
        .orderBy('moved_at')
        .orderBy('id')
        .limit(LIMITS.page);
      return (sales ? query.where('sale_id', 'in', sales) : query).execute();
    });
    yield rows.filter((row) => !isRehearsalId(row.sale_id));
    after = rows[LIMITS.page - 1];
  }
}

export function moneyCsv(database: Database, filter: MoneyFilter, verbatim: boolean): AsyncGenerator<string> {
  return csvFile(COLUMNS, pagesOfMoney(database, filter), verbatim);
}
