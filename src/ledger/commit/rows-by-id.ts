// Reads rows by their primary key. Sales that share a transaction share these statements too.
import { sql } from 'kysely';
import type { Tables } from '../../platform/sql/table.ts';
import type { Scope } from '../tables.ts';

type Name = 'spillway_orders' | 'spillway_holdings' | 'spillway_items';
type Connection = Omit<Scope, 'saleId'>;

export interface ReadScope extends Scope {
  shared?: SharedReads;
}

export function rowsById<N extends Name>(scope: ReadScope, table: N, ids: string[]): Promise<Tables[N][]> {
  return scope.shared ? scope.shared.read(table, ids) : select(scope, table, ids);
}

async function select<N extends Name>({ db, dialect }: Connection, table: N, ids: string[]): Promise<Tables[N][]> {
  return (await sql<Tables[N]>`select * from ${sql.raw(table)} where ${dialect.isIn('id', ids)}`.execute(db)).rows;
}

interface Gathering {
  ids: string[];
  rows: Promise<Map<string, unknown>>;
}

/** Makes one statement of all the reads of a table that start in the same turn of the event loop. */
export class SharedReads {
  readonly #connection: Connection;
  readonly #gatherings = new Map<Name, Gathering>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async read<N extends Name>(table: N, ids: string[]): Promise<Tables[N][]> {
    const gathering = this.#gatherings.get(table) ?? this.#gather(table);
    for (const id of ids) gathering.ids.push(id);
    const rows = await gathering.rows;
    return ids.map((id) => rows.get(id)).filter((row) => row !== undefined) as Tables[N][];
  }

  #gather(table: Name): Gathering {
    const ids: string[] = [];
    const rows = new Promise((next) => process.nextTick(next)).then(async () => {
      this.#gatherings.delete(table);
      return new Map((await select(this.#connection, table, ids)).map((row) => [row.id, row]));
    });
    this.#gatherings.set(table, { ids, rows });
    return { ids, rows };
  }
}
