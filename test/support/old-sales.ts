// A ledger's past, made quickly: SQL copies one real sale.
import { sql } from 'kysely';
import type { Database } from '../../src/platform/sql/database.ts';
import { MIGRATIONS } from '../../src/platform/sql/migrations/all.ts';
import { tablesOf } from '../../src/platform/sql/migrations/plan.ts';

const DAY_MS = 86_400_000;
const COPIES_AT_ONCE = 25;
/** Each table, and its indexed column that starts with the sale's id. */
const SALE_TABLES: Record<string, string> = {
  spillway_sales: 'id',
  spillway_items: 'id',
  spillway_holdings: 'id',
  spillway_orders: 'sale_id',
  spillway_payments: 'sale_id',
  spillway_money: 'sale_id',
  spillway_journal: 'sale_id',
};
const TIMES = /_at$|^pay_by$|^changed_minute$/;

/** Number 0 is the original. An order's id may start with this, because it is hex. */
export const oldSaleId = (number: number): string => `abcdef${String(number).padStart(6, '0')}`;

/** Copies sale number 0 into the past year, from a week ago. The ids of its orders must start with its own. */
export async function copyIntoPast(database: Database, copies: number): Promise<void> {
  const first = oldSaleId(0);
  const { starts_at, ends_at } = await database.read((db) =>
    db.selectFrom('spillway_sales').selectAll().where('id', '=', first).executeTakeFirstOrThrow(),
  );
  const tables = tablesOf(MIGRATIONS).filter(({ name }) => name in SALE_TABLES);
  for (let done = 0; done < copies; done += COPIES_AT_ONCE) {
    const targets = Array.from({ length: Math.min(COPIES_AT_ONCE, copies - done) }, (_, at) => {
      const shift = (7 + Math.floor(((done + at) * 358) / copies)) * DAY_MS;
      return `select '${oldSaleId(done + at + 1)}' as new_id, ${shift} as shift,
        '${starts_at - shift}' as new_start, '${ends_at - shift}' as new_end`;
    });
    await database.write(async (db) => {
      for (const { name, columns } of tables) {
        const values = Object.entries(columns).map(([column, type]) => {
          if (type.startsWith('integer')) return TIMES.test(column) ? `${column} - shift` : column;
          const renamed = `replace(${column}, '${first}', new_id)`;
          if (type.startsWith('key')) return renamed;
          return `replace(replace(${renamed}, '${starts_at}', new_start), '${ends_at}', new_end)`;
        });
        const key = SALE_TABLES[name];
        const copy = `insert into ${name} (${Object.keys(columns)}) select ${values}
          from ${name} cross join (${targets.join(' union all ')}) as targets
          where ${key} >= '${first}' and ${key} < '${oldSaleId(1)}'`;
        await sql.raw(copy).execute(db);
      }
    });
  }
}
