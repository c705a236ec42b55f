import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { postgresProgram } from '../../test/support/servers/postgres.ts';
import { requireProgram } from '../../test/support/servers/programs.ts';
import { type Server, startPostgres } from '../../test/support/servers.ts';

const LIVE = 'ledger';
const RESTORED = 'restored';

/** A PostgreSQL server of the stage's own, and the drill's way into it. */
export class Ledger {
  readonly server: Server;
  readonly url: string;
  readonly #pool: pg.Pool;

  private constructor(server: Server) {
    this.server = server;
    this.url = this.#urlOf(LIVE);
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    this.#pool = new pg.Pool({ connectionString: this.url, max: 2, types });
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  static async start(): Promise<Ledger> {
    const ledger = new Ledger(await startPostgres());
    await ledger.#run('postgres', `create database ${LIVE}`);
    return ledger;
  }

  async query<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.#pool.query(text, values)).rows;
  }

  async isLocked(saleId: string): Promise<boolean> {
    return (await this.query('select 1 from spillway_sales where id = $1 for share skip locked', saleId)).length === 0;
  }

  /** Dumps the live database into a second one. Returns the ids of the sale's results in it. */
  async backUp(saleId: string): Promise<string[]> {
    const bin = dirname(realpathSync(requireProgram(postgresProgram)));
    const { stdout } = await promisify(execFile)(join(bin, 'pg_dump'), [this.url], { maxBuffer: 2 ** 29 });
    await this.#run('postgres', `create database ${RESTORED}`);
    const loading = promisify(execFile)(join(bin, 'psql'), ['-Xq1', '-v', 'ON_ERROR_STOP=1', this.#urlOf(RESTORED)]);
    loading.child.stdin?.end(stdout);
    await loading;
    const rows = await this.#run(RESTORED, 'select id from spillway_orders where sale_id = $1', saleId);
    return rows.map((row) => row.id);
  }

  async drop(): Promise<void> {
    await this.#run('postgres', `alter database ${LIVE} allow_connections false`);
    await this.#run('postgres', `drop database ${LIVE} with (force)`);
  }

  async restore(): Promise<void> {
    await this.#run('postgres', `alter database ${RESTORED} rename to ${LIVE}`);
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.end(), this.server.stop()]);
  }

  async #run(database: string, text: string, ...values: unknown[]): Promise<{ id: string }[]> {
    const client = new pg.Client(this.#urlOf(database));
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  #urlOf(database: string): string {
    return new URL(`/${database}`, this.server.url).href;
  }
}
