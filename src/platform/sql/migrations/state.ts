// How far a database has come. It is kept in spillway_meta, and changes in the same transaction as the rows.
//
//   schema           The version. It is raised before the first step, so that no older Spillway starts on half a schema.
//   migration        The next step. It is there only while steps are left.
//   conversion:<id>  A conversion that has been reached and has not finished, and how far it has come.
import { StartError } from '../../errors.ts';
import type { Db, Dialect, Value } from '../dialect.ts';
import type { Ddl } from '../dialects/ddl.ts';
import type { PlannedStep } from './plan.ts';

/** How far a step has come through its table. */
export interface Bookmark {
  /** The primary key of the last row that is done. */
  after?: Value[];
  rows?: number;
}

/** A new database has no rows to convert, so in place of the steps it creates the tables of a version directly. */
export type Position = { create: number } | ({ step: string } & Bookmark);

export interface State {
  /** Undefined if not even spillway_meta exists. */
  version: number | undefined;
  position: Position | undefined;
  /** In the order of their steps. */
  conversions: { id: string; bookmark: Bookmark }[];
}

export const EMPTY_DATABASE: State = { version: undefined, position: undefined, conversions: [] };

const CONVERSION = 'conversion:';

export async function readState(db: Db, dialect: Dialect, newest: number): Promise<State> {
  if (!(await dialect.hasTable(db, 'spillway_meta'))) return EMPTY_DATABASE;
  const rows = await db.selectFrom('spillway_meta').select(['name', 'value']).orderBy('name').execute();
  const meta = new Map(rows.map(({ name, value }) => [name, value]));
  const version = Number(meta.get('schema') ?? 0);
  if (version > newest) {
    throw new StartError(
      `The database has schema version ${version}, and this Spillway knows only up to ${newest}. Run the newer Spillway.`,
    );
  }
  const position = meta.get('migration');
  return {
    version,
    position: position === undefined ? undefined : JSON.parse(position),
    conversions: rows
      .filter(({ name }) => name.startsWith(CONVERSION))
      .map(({ name, value }) => ({ id: name.slice(CONVERSION.length), bookmark: JSON.parse(value) })),
  };
}

export function isUpToDate({ version, position, conversions }: State, newest: number): boolean {
  return version === newest && position === undefined && conversions.length === 0;
}

/** Where the work goes on, and the SQL that must run first to claim the database for the newest version. */
export function begin(ddl: Ddl, plan: readonly PlannedStep[], state: State): { sql: string[]; at?: Position } {
  const newest = plan.at(-1)?.migration ?? 0;
  const { version, position } = state;
  if (version === newest) return { sql: [], ...(position && { at: position }) };
  if (!version) {
    // A spillway_meta without a version may have been left by the first release, beside some of its tables.
    const at = { create: version === undefined ? newest : 1 };
    const rows = `('schema', '${newest}'), ('migration', ${ddl.literal(JSON.stringify(at))})`;
    return { sql: [...(plan[0]?.schemaSql(ddl) ?? []), `insert into spillway_meta (name, value) values ${rows}`], at };
  }
  const raise = setVersion(newest);
  if (position) return { sql: [raise], at: position };
  const at = positionAfter(plan, { create: version }) as Position;
  return { sql: [raise, insert(ddl, 'migration', at)], at };
}

export function positionAfter(plan: readonly PlannedStep[], at: Position): Position | undefined {
  const next = plan.find(({ id, migration }) => ('create' in at ? migration > at.create : id > at.step));
  return next && { step: next.id };
}

export function setVersion(version: number): string {
  return `update spillway_meta set value = '${version}' where name = 'schema'`;
}

/** Undefined records that no step is left. */
export function recordPosition(ddl: Ddl, position: Position | undefined): string {
  return record(ddl, 'migration', position);
}

export function startConversion(ddl: Ddl, id: string): string {
  return insert(ddl, CONVERSION + id, {});
}

/** Undefined records that the conversion has finished. */
export function recordConversion(ddl: Ddl, id: string, bookmark: Bookmark | undefined): string {
  return record(ddl, CONVERSION + id, bookmark);
}

function insert(ddl: Ddl, name: string, value: object): string {
  return `insert into spillway_meta (name, value) values ('${name}', ${ddl.literal(JSON.stringify(value))})`;
}

function record(ddl: Ddl, name: string, value: object | undefined): string {
  if (value === undefined) return `delete from spillway_meta where name = '${name}'`;
  return `update spillway_meta set value = ${ddl.literal(JSON.stringify(value))} where name = '${name}'`;
}
