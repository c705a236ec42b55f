import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { postgresProgram } from '../../test/support/servers/postgres.ts';
import { requireProgram } from '../../test/support/servers/programs.ts';
import { type Server, type Standby, startPostgres, startStandby } from '../../test/support/servers.ts';
import { until } from '../until.ts';
import type { Ledger } from './ledger.ts';

const LIVE = 'ledger';
const RESTORED = 'restored';
const ENGINE = 'engine';
const RESULTS = 'select id from spillway_orders where sale_id = $1';

const urlOf = (server: Server, database: string): string => new URL(`/${database}`, server.url).href;

/** A PostgreSQL primary and, in the drills that need one, a standby. */
export class PostgresLedger implements Ledger {
  primary: Server;
  #standby: Standby | undefined;
  #pool: pg.Pool;

  private constructor(primary: Server) {
    this.primary = primary;
    this.#pool = openPool(primary);
  }

  static async start(): Promise<PostgresLedger> {
    const ledger = new PostgresLedger(await startPostgres());
    await ledger.#administer(`create role ${ENGINE} login`);
    await ledger.#administer(`create database ${LIVE} owner ${ENGINE}`);
    return ledger;
  }

  get url(): string {
    return `postgres://${ENGINE}@127.0.0.1:${this.primary.port}/${LIVE}`;
  }

  async snapshot(statements: string[], saleId = ''): Promise<unknown[][]> {
    // Statements that are sent together run in one transaction.
    const text = ['set transaction isolation level repeatable read', ...statements].join(';');
    const results = await this.#pool.query(text.replaceAll('$1', pg.escapeLiteral(saleId)));
    return (results as unknown as pg.QueryResult[]).slice(1).map(({ rows }) => rows);
  }

  async query<Row>(statement: string, saleId?: string): Promise<Row[]> {
    return (await this.#pool.query(statement, saleId === undefined ? [] : [saleId])).rows;
  }

  async isLocked(saleId: string): Promise<boolean> {
    return (await this.query('select 1 from spillway_sales where id = $1 for share skip locked', saleId)).length === 0;
  }

  /** Takes a right, such as `insert on spillway_orders`, from the engine. Returns the way to give it back. */
  async revoke(right: string): Promise<() => Promise<unknown>> {
    await this.query(`revoke ${right} from ${ENGINE}`);
    return () => this.query(`grant ${right} to ${ENGINE}`);
  }

  /** Dumps the live database into a second one. Returns the ids of the sale's results in it. */
  async backUp(saleId: string): Promise<string[]> {
    const bin = dirname(realpathSync(requireProgram(postgresProgram)));
    const [live, restored] = [urlOf(this.primary, LIVE), urlOf(this.primary, RESTORED)];
    const { stdout } = await promisify(execFile)(join(bin, 'pg_dump'), [live], { maxBuffer: 2 ** 29 });
    await this.#administer(`create database ${RESTORED} owner ${ENGINE}`);
    const loading = promisify(execFile)(join(bin, 'psql'), ['-Xq1', '-v', 'ON_ERROR_STOP=1', restored]);
    loading.child.stdin?.end(stdout);
    await loading;
    return (await runOnce(restored, RESULTS, saleId)).map(({ id }) => id);
  }

  async drop(): Promise<void> {
    await this.#administer(`alter database ${LIVE} allow_connections false`);
    await this.#administer(`drop database ${LIVE} with (force)`);
  }

  async restore(): Promise<void> {
    await this.#administer(`alter database ${RESTORED} rename to ${LIVE}`);
  }

  async addStandby(): Promise<void> {
    this.#standby = await startStandby(this.primary);
    const streaming = "select 1 from pg_stat_replication where state = 'streaming'";
    await until('the standby to follow', async () => (await this.query(streaming)).length > 0);
  }

  /** The standby gets no later commit. Returns the ids of the sale's results in it. */
  async detachStandby(saleId: string): Promise<string[]> {
    const standby = this.#standby as Standby;
    await standby.detach();
    return (await runOnce(urlOf(standby.server, LIVE), RESULTS, saleId)).map(({ id }) => id);
  }

  /** A fast shutdown. It breaks every connection, and sends the standby all commits before the server ends. */
  async shutDown(): Promise<void> {
    await this.primary.kill('SIGINT');
  }

  /** The standby becomes the primary, and the old primary is removed. */
  async promoteStandby(): Promise<void> {
    const standby = this.#standby as Standby;
    await Promise.all([this.#pool.end(), this.primary.stop()]);
    [this.primary, this.#pool, this.#standby] = [standby.server, openPool(standby.server), undefined];
    await standby.promote();
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.end(), this.primary.stop(), this.#standby?.server.stop()]);
  }

  #administer(statement: string): Promise<unknown> {
    return runOnce(this.primary.url, statement);
  }
}

function openPool(server: Server): pg.Pool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({ connectionString: urlOf(server, LIVE), max: 2, types });
  return pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
}

async function runOnce(url: string, text: string, ...values: unknown[]): Promise<{ id: string }[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}
