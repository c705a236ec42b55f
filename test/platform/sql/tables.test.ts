import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { eachLedger } from '../../support/ledgers.ts';
import { TABLES } from '../../support/tables.ts';

const standard = (type: string, schema: string) =>
  `select table_name as tbl, column_name as col, ${type} as type, is_nullable as nullable
    from information_schema.columns where table_schema = ${schema}`;

const COLUMNS = {
  sqlite: `select t.name as tbl, c.name as col, c.type, iif(c."notnull", 'NO', 'YES') as nullable
    from sqlite_schema as t, pragma_table_info(t.name) as c where t.type = 'table'`,
  postgres: standard('concat(data_type, collation_name)', 'current_schema()'),
  mysql: standard('data_type', 'database()'),
};

const TYPES = {
  sqlite: { key: 'text', text: 'text', integer: 'integer' },
  postgres: { key: 'textc', text: 'text', integer: 'bigint' },
  mysql: { key: 'varbinary', text: 'longtext', integer: 'bigint' },
};

eachLedger('the table descriptions', (ledger) => {
  it('have exactly the tables and columns that the migrations make', async () => {
    const { kind } = ledger.config;
    const { rows } = await ledger.database.read((db) => sql.raw(COLUMNS[kind]).execute(db));
    const migrated = rows.map(
      ({ tbl, col, type, nullable }) => `${tbl}.${col} ${type.toLowerCase()}${nullable === 'YES' ? '?' : ''}`,
    );
    const expected = TABLES.flatMap(({ name, columns }) =>
      Object.entries(columns).map(
        ([col, type]) => `${name}.${col} ${type.replace(/\w+/, (bare) => TYPES[kind][bare])}`,
      ),
    );
    expect(migrated.sort()).toEqual(expected.sort());
  });
});
