// Prepared statements with `?` for values, on PostgreSQL or MariaDB.
import mysql from 'mysql2/promise';
import pg from 'pg';
import { requireEnv } from './names.ts';

export const ORDERS_TABLE = `
  CREATE TABLE IF NOT EXISTS orders (
    id varchar(32) PRIMARY KEY, sale_id varchar(64) NOT NULL, sku varchar(64) NOT NULL, buyer_id varchar(255) NOT NULL,
    status varchar(16) NOT NULL DEFAULT 'UNPAID', created_at timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    UNIQUE (sale_id, buyer_id))`;

const CONNECTIONS = 16;

type Run = (text: string, values?: (string | number)[]) => Promise<{ rows: unknown[]; changed: number }>;

export interface Session {
  run: Run;
  release(): void;
}

interface Sql {
  kind: 'postgres' | 'mariadb';
  run: Run;
  connect(): Promise<Session>;
}

function openPostgres(url: string): Sql {
  const pool = new pg.Pool({ connectionString: url, max: CONNECTIONS, idleTimeoutMillis: 0 });
  const statements = new Map<string, pg.QueryConfig>();
  const prepare = (text: string): pg.QueryConfig => {
    let place = 0;
    const statement = { name: `s${statements.size}`, text: text.replaceAll('?', () => `$${++place}`) };
    statements.set(text, statement);
    return statement;
  };
  const runOn =
    (client: pg.Pool | pg.PoolClient): Run =>
    async (text, values) => {
      const result = await client.query(values ? { ...(statements.get(text) ?? prepare(text)), values } : { text });
      return { rows: result.rows, changed: result.rowCount ?? 0 };
    };
  return {
    kind: 'postgres',
    run: runOn(pool),
    connect: () => pool.connect().then((client) => ({ run: runOn(client), release: () => client.release() })),
  };
}

function openMariadb(url: string): Sql {
  // `trace` would capture a stack for every statement.
  const pool = mysql.createPool({ uri: url, connectionLimit: CONNECTIONS, trace: false });
  const runOn =
    (client: mysql.Pool | mysql.PoolConnection): Run =>
    async (text, values) => {
      const [result] = await (values ? client.execute(text, values) : client.query(text));
      return Array.isArray(result) ? { rows: result, changed: 0 } : { rows: [], changed: result.affectedRows };
    };
  return {
    kind: 'mariadb',
    run: runOn(pool),
    connect: () => pool.getConnection().then((client) => ({ run: runOn(client), release: () => client.release() })),
  };
}

const url = requireEnv('DATABASE_URL');
export const sql: Sql = url.startsWith('mysql:') ? openMariadb(url) : openPostgres(url);
