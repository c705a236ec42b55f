import { sql } from 'kysely';
import { keyRange, toBasket, toCounter, toSale } from '../../formats/rows.ts';
import type { CounterRow, SaleRow, Scope } from '../../ledger/tables.ts';
import { counterNames, isItem, labelOf, takenBy } from '../../sale/counters.ts';
import { holderLabel, PERSON_LENGTH } from '../../sale/holders.ts';
import type { OrderStatus } from '../../sale/model.ts';
import { recountMoney } from './recount-money.ts';

export interface Finding {
  code: string;
  detail: string;
}

const UNPAID = sql`case when status = 'UNPAID' then quantity else 0 end`;
const PAID = sql`case when status = 'PAID' then quantity - refunded_quantity else 0 end`;
const EXAMPLES = 10;
const PAGE = 5_000;

type Sums = { sku: string; orders: number; unpaid: number; paid: number; written_off: number };

/** Gives the names of the counters that a SKU takes from. */
export function counterNamesIn(rows: readonly CounterRow[]): (sku: string) => string[] {
  const names = new Map(
    rows
      .map(toCounter)
      .filter(isItem)
      .map(({ terms }) => [terms.sku, counterNames(terms)]),
  );
  return (sku) => names.get(sku) ?? [sku];
}

/** Counts a sale again from its orders, and reports what disagrees. */
export async function recount(scope: Scope, sale: SaleRow, items: readonly CounterRow[]): Promise<Finding[]> {
  return [
    ...(await recountStock(scope, sale, items)),
    ...(sale.archive_entry === 0 ? await recountHoldings(scope, sale) : []),
    ...(await recountMoney(scope, sale)),
    ...checkCancelled(items),
    ...(await checkJournal(scope, sale)),
  ];
}

/** The lines of all baskets. They are JSON, which the databases do not take apart alike, so they are read in pages. */
async function* basketLines({ db, saleId }: Scope, { results }: SaleRow): AsyncGenerator<Sums[]> {
  for (let from = 0; from < results; from += PAGE) {
    const rows = await db
      .selectFrom('spillway_orders')
      .select(['status', 'basket'])
      .where('sale_id', '=', saleId)
      .where('number', '>', from)
      .where('number', '<=', from + PAGE)
      .execute();
    yield rows.flatMap(({ status, basket }) => {
      const lines = basket === null || status === 'FAILED' ? [] : toBasket(basket);
      const taken = lines.map((line) => takenBy(status as OrderStatus, line));
      return taken.map(({ sku, unpaid, paid, writtenOff }) => ({
        sku,
        orders: 1,
        unpaid,
        paid,
        written_off: writtenOff,
      }));
    });
  }
}

async function recountStock(scope: Scope, sale: SaleRow, items: readonly CounterRow[]): Promise<Finding[]> {
  const { db, saleId } = scope;
  const { rows } = await sql<Sums & { results: number }>`select sku, count(*) as results,
      sum(case when status = 'FAILED' then 0 else 1 end) as orders,
      sum(${UNPAID}) as unpaid, sum(${PAID}) as paid, sum(written_off) as written_off
    from spillway_orders where sale_id = ${saleId} group by sku`.execute(db);
  const findings: Finding[] = [];
  const namesOf = counterNamesIn(items);
  const sums = new Map<string, Sums>();
  const add = (more: Sums): void => {
    for (const name of namesOf(more.sku)) {
      const sum = sums.get(name) ?? { sku: name, orders: 0, unpaid: 0, paid: 0, written_off: 0 };
      for (const column of ['orders', 'unpaid', 'paid', 'written_off'] as const) sum[column] += more[column];
      sums.set(name, sum);
    }
  };
  for (const row of rows) {
    // The column `sku` of a basket is empty.
    if (row.sku !== '') add(row);
    else if (row.orders > 0) for await (const lines of basketLines(scope, sale)) lines.forEach(add);
  }
  for (const item of items) {
    const name = labelOf(item.sku);
    const sum = sums.get(item.sku) ?? { orders: 0, unpaid: 0, paid: 0, written_off: 0 };
    sums.delete(item.sku);
    const taken = sum.unpaid + sum.paid + sum.written_off;
    if (taken > item.stock) {
      findings.push({ code: 'oversold', detail: `${name}: orders take ${taken} units of a stock of ${item.stock}` });
    }
    const expected = { ...sum, available: item.stock - taken };
    for (const column of ['available', 'unpaid', 'paid', 'written_off', 'orders'] as const) {
      if (item[column] === expected[column]) continue;
      const detail = `${name}: ${column} is ${item[column]}, but its orders make it ${expected[column]}`;
      findings.push({ code: 'stock_mismatch', detail });
    }
  }
  for (const { sku, orders } of sums.values()) {
    if (orders > 0)
      findings.push({ code: 'stock_mismatch', detail: `${JSON.stringify(sku)} has orders but is no item` });
  }
  const unpaid = rows.reduce((total, row) => total + row.unpaid, 0);
  if (unpaid !== sale.unpaid) {
    findings.push({
      code: 'count_mismatch',
      detail: `${unpaid} units are unpaid, but ${sale.unpaid} are watched for expiry`,
    });
  }
  const results = rows.reduce((total, row) => total + row.results, 0);
  if (results !== sale.results) {
    findings.push({ code: 'count_mismatch', detail: `${results} results are stored, but ${sale.results} were made` });
  }
  return findings;
}

async function recountHoldings({ db, saleId }: Scope, sale: SaleRow): Promise<Finding[]> {
  const [from, below] = keyRange(saleId);
  const inSale = sql`spillway_holdings where id >= ${from} and id < ${below}`;
  const persons = (toSale(sale).terms.limitBy ?? []).map(
    (_, index) => sql`union all
      select substr(persons, ${sql.lit(index * PERSON_LENGTH + 1)}, ${sql.lit(PERSON_LENGTH)}), ${UNPAID} + ${PAID}, 0, 0
        from spillway_orders where sale_id = ${saleId} and length(persons) > ${sql.lit(index * PERSON_LENGTH)}`,
  );
  // A union and one grouping, because a join of two tables without statistics can be planned as a nested scan.
  const { rows } = await sql<{ buyer: string; held: number; counted: number; cap: number }>`
    select buyer, sum(held) as held, sum(counted) as counted, sum(cap) as cap from (
      select buyer_id as buyer, ${UNPAID} + ${PAID} as held, 0 as counted, 0 as cap
        from spillway_orders where sale_id = ${saleId}
      ${sql.join(persons, sql` `)}
      union all
      select substr(id, ${sql.lit(from.length + 1)}), 0, units, cap from ${inSale}
    ) as u group by buyer having sum(held) <> sum(counted) or sum(held) > sum(cap) limit ${sql.lit(EXAMPLES)}`.execute(
    db,
  );
  const findings = rows.map(({ buyer, held, counted, cap }) => ({
    code: held > cap ? 'over_limit' : 'holding_mismatch',
    detail: `${holderLabel(buyer)} holds ${held} units, counted as ${counted} under a limit of ${cap}`,
  }));
  const buyers = (await sql<{ n: number }>`select count(*) as n from ${inSale}`.execute(db)).rows[0]?.n;
  if (buyers !== sale.buyers) {
    findings.push({ code: 'count_mismatch', detail: `${buyers} buyers are stored, but ${sale.buyers} have bought` });
  }
  return findings;
}

function checkCancelled(rows: readonly CounterRow[]): Finding[] {
  const items = rows.map(toCounter).filter(isItem);
  const held = items.reduce((sum, { terms, unpaid, paid }) => sum + (terms.cancelled ? unpaid + paid : 0), 0);
  const detail = `orders still hold ${held} units of cancelled items. If no cancel is running, send it again`;
  return held === 0 ? [] : [{ code: 'cancel_unfinished', detail }];
}

async function checkJournal({ db, saleId }: Scope, sale: SaleRow): Promise<Finding[]> {
  const first = Math.max(sale.archive_entry, 1);
  const { rows } = await sql<{ entries: number; last: number | null }>`select count(*) as entries, max(number) as last
    from spillway_journal where sale_id = ${saleId} and number >= ${first}`.execute(db);
  const { entries = 0, last = 0 } = rows[0] ?? {};
  if (entries === sale.head_number - first + 1 && last === sale.head_number) return [];
  return [
    {
      code: 'journal_gap',
      detail: `the journal has ${entries} entries up to ${last}, and its head is ${sale.head_number}`,
    },
  ];
}
