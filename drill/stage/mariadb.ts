import mysql from 'mysql2/promise';
import { runOn, startMariadbPair } from '../../test/support/servers/mariadb-pair.ts';
import type { Server } from '../../test/support/servers.ts';
import type { Ledger } from './ledger.ts';

const LIVE = 'ledger';
const ENGINE = 'engine';

type Pair = Awaited<ReturnType<typeof startMariadbPair>>;

/** A MariaDB primary and its replica. They change places in each switchover, so neither is ever restarted. */
export class MariadbLedger implements Ledger {
  readonly pair: Pair;
  readonly #pools: Map<Server, mysql.Pool>;

  private constructor(pair: Pair) {
    this.pair = pair;
    this.#pools = new Map([pair.primary, pair.replica].map((server) => [server, openPool(server)]));
  }

  static async start(): Promise<MariadbLedger> {
    const pair = await startMariadbPair();
    await runOn(
      pair.primary,
      `create database ${LIVE}`,
      `create user ${ENGINE}`,
      `grant all on ${LIVE}.* to ${ENGINE}`,
    );
    return new MariadbLedger(pair);
  }

  get url(): string {
    return `mysql://${ENGINE}@127.0.0.1:${this.pair.primary.port}/${LIVE}`;
  }

  async snapshot(statements: string[], saleId?: string): Promise<unknown[][]> {
    const text = ['start transaction with consistent snapshot', ...statements, 'commit'].join(';');
    return (await this.query<unknown[]>(text, saleId)).slice(1, -1);
  }

  async query<Row>(statement: string, saleId = ''): Promise<Row[]> {
    const pool = this.#pools.get(this.pair.primary) as mysql.Pool;
    const [rows] = await pool.query(statement.replaceAll('$1', pool.escape(saleId)));
    return rows as Row[];
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#pools.values()].map((pool) => pool.end()));
    await this.pair.stop();
  }
}

function openPool(server: Server): mysql.Pool {
  return mysql.createPool({
    uri: new URL(`/${LIVE}`, server.url).href,
    connectionLimit: 2,
    multipleStatements: true,
    // The ledger keeps its keys as bytes.
    typeCast(_field, next) {
      const value = next();
      return Buffer.isBuffer(value) ? value.toString() : value;
    },
  });
}
