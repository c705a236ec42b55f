// Goes through a table in the order of its primary key, one bounded chunk at a time.
import { sql } from 'kysely';
import { toRows } from '../bulk.ts';
import type { Db, Dialect, Rows, Value } from '../dialect.ts';
import { DDL, type Ddl } from '../dialects/ddl.ts';
import type { TableDefinition } from '../table-definition.ts';
import { type PlannedStep, tableAt } from './plan.ts';
import type { Bookmark } from './state.ts';
import type { BackfillStep, ConversionStep, Row } from './steps.ts';

const BACKFILL_ROWS = 5_000;
const CONVERSION_ROWS = 1_000;
/** The sizes of a whole chunk are read before it is cut to `CONVERSION_BYTES`, and bulky rows are slow to measure. */
const BULKY_CONVERSION_ROWS = 100;
/** Far below the largest packet that MySQL must accept. A chunk still has one row, however large. */
const CONVERSION_BYTES = 2 * 1_024 * 1_024;

interface Target {
  db: Db;
  dialect: Dialect;
}

/** The condition for the rows after one key and up to another. It names its table, so it can stand in a join. */
export function keyRange(ddl: Ddl, table: TableDefinition, after?: Value[], upTo?: Value[]): string {
  const columns = table.primaryKey.map((column) => `${table.name}.${column}`);
  const bounds = [
    ...(after ? [ddl.compareKey(columns, '>', after.map(ddl.literal))] : []),
    ...(upTo ? [ddl.compareKey(columns, '<=', upTo.map(ddl.literal))] : []),
  ];
  return bounds.join(' and ') || '1 = 1';
}

/** Runs the chunk after `from`. Returns undefined if it was the last. */
export async function backfillChunk(
  { db, dialect }: Target,
  planned: PlannedStep,
  step: BackfillStep,
  from: Bookmark,
): Promise<Bookmark | undefined> {
  const ddl = DDL[dialect.name];
  const table = tableAt(planned, step.table);
  const [last] = await select(db, table, [], keyRange(ddl, table, from.after), `limit 1 offset ${BACKFILL_ROWS - 1}`);
  const upTo = last && keyOf(table, last);
  await sql.raw(step.sql(keyRange(ddl, table, from.after, upTo), dialect.name)).execute(db);
  return upTo && { after: upTo, rows: (from.rows ?? 0) + BACKFILL_ROWS };
}

/** Converts the chunk after `from`. Returns undefined if no row was left. */
export async function convertChunk(
  { db, dialect }: Target,
  planned: PlannedStep,
  step: ConversionStep,
  from: Bookmark,
): Promise<Bookmark | undefined> {
  const ddl = DDL[dialect.name];
  const table = tableAt(planned, step.table);
  const keys = await nextKeys(db, table, step.reads, keyRange(ddl, table, from.after));
  const upTo = keys.at(-1);
  if (!upTo) return undefined;

  const rows = await select(
    db,
    table,
    step.reads,
    `${keyRange(ddl, table, from.after, upTo)} and (${step.where ?? '1 = 1'})`,
  );
  if (step.into) {
    const derived = rows.flatMap(step.convert);
    const values = convertedRows(tableAt(planned, step.into), step.writes, derived);
    if (derived.length > 0) await dialect.insert(step.into, values).execute(db);
  } else {
    const changed = rows.flatMap((row) => step.convert(row).map((values) => ({ ...row, ...values })));
    const values = convertedRows(table, [...table.primaryKey, ...step.writes], changed);
    const set = Object.fromEntries(step.writes.map((column) => [column, `v.${column}`]));
    const sameKey = table.primaryKey.map((column) => `t.${column} = v.${column}`).join(' and ');
    if (changed.length > 0) await dialect.update(table.name, values, set, sameKey).execute(db);
  }
  return { after: upTo, rows: (from.rows ?? 0) + keys.length };
}

async function nextKeys(db: Db, table: TableDefinition, reads: readonly string[], range: string): Promise<Value[][]> {
  const texts = reads.filter((column) => table.columns[column]?.startsWith('text'));
  const size = ['0', ...texts.map((column) => `coalesce(octet_length(${column}), 0)`)].join(' + ');
  const limit = texts.includes(table.bulky ?? '') ? BULKY_CONVERSION_ROWS : CONVERSION_ROWS;
  const keys: Value[][] = [];
  let bytes = 0;
  for (const row of await select(db, table, [`${size} as row_bytes`], range, `limit ${limit}`)) {
    bytes += Number(row.row_bytes);
    if (bytes > CONVERSION_BYTES && keys.length > 0) break;
    keys.push(keyOf(table, row));
  }
  return keys;
}

async function select(
  db: Db,
  table: TableDefinition,
  more: readonly string[],
  where: string,
  limit = '',
): Promise<Row[]> {
  const columns = [...new Set([...table.primaryKey, ...more])].join(', ');
  const text = `select ${columns} from ${table.name} where ${where} order by ${table.primaryKey.join(', ')} ${limit}`;
  return (await sql.raw<Row>(text).execute(db)).rows;
}

function keyOf(table: TableDefinition, row: Row): Value[] {
  return table.primaryKey.map((column) => row[column] ?? null);
}

function convertedRows(table: TableDefinition, columns: readonly string[], rows: readonly Row[]): Rows {
  const missing = columns.find((column) => rows.some((row) => row[column] === undefined));
  if (missing !== undefined) throw new Error(`a conversion gave no value for ${table.name}.${missing}`);
  return toRows(table, columns, rows);
}
