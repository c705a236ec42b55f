import { randomBytes } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { request } from 'undici';
import { commitBatch } from '../../src/ledger/commit/commit-batch.ts';
import { migrate } from '../../src/platform/sql/migrations/migrate.ts';
import { type DatabaseConfig, openDatabase } from '../../src/platform/sql/open.ts';
import { decide } from '../../src/sale/decide.ts';
import { buyOf, defineOf } from '../../test/support/model.ts';
import { createPostgresDatabase } from '../../test/support/servers/postgres.ts';
import { supervise } from '../../test/support/servers/supervise.ts';
import { startPostgres } from '../../test/support/servers.ts';
import type { Findings, Options, Sample, Scenario } from '../harness/compare.ts';
import type { Spillway } from '../harness/stage.ts';

const ADMIN_KEY = randomBytes(24).toString('hex');
/** The default size makes a million orders. */
const ORDERS_PER_REQUEST = 50;
const BATCH = 1_000;
const NEWLINE = 0x0a;

export const exportOrders: Scenario = {
  title: "Exporting a sale as CSV, and the server's peak resident memory, at two sizes",
  unit: 'rows/s',
  // The ledger is filled before any engine starts, so the stage's engines are of no use here.
  async run({ program }, options) {
    const dataDir = await mkdtemp(join(tmpdir(), 'spillway-export-'));
    const postgres = await startPostgres();
    try {
      const { url } = await createPostgresDatabase(postgres.url);
      const found = [
        await compare(program, 'SQLite', { kind: 'sqlite', dataDir }, { SPILLWAY_DATA_DIR: dataDir }, options),
        await compare(program, 'PostgreSQL', { kind: 'postgres', url }, { SPILLWAY_DATABASE_URL: url }, options),
      ];
      return { results: found.flatMap(({ results }) => results), figures: found.flatMap(({ figures }) => figures) };
    } finally {
      await postgres.stop();
      await rm(dataDir, { recursive: true, force: true });
    }
  },
};

async function compare(
  program: Spillway,
  store: string,
  config: DatabaseConfig,
  env: NodeJS.ProcessEnv,
  options: Options,
) {
  const large = options.size * ORDERS_PER_REQUEST;
  const found: Findings = { results: [], figures: [] };
  for (const orders of [large / 10, large]) {
    const saleId = await fill(config, orders);
    const samples = [];
    for (let repeat = 0; repeat < options.repeats; repeat++) samples.push(await measure(program, env, saleId, orders));
    const name = `${store}, ${orders.toLocaleString('en-US')} orders`;
    console.error(name);
    found.results.push({ name, samples });
    found.figures.push({ name: `${name}, peak memory`, unit: 'MiB', runs: samples.map(({ peakMib }) => peakMib) });
  }
  return found;
}

async function fill(config: DatabaseConfig, orders: number): Promise<string> {
  const saleId = `export-${orders}`;
  const database = await openDatabase(config);
  try {
    await migrate(database);
    await commitBatch(database, decide, saleId, [defineOf(saleId, {}, [{ stock: orders }])]);
    for (let made = 0; made < orders; made += BATCH) {
      const buys = Array.from({ length: Math.min(BATCH, orders - made) }, (_, index) => {
        // Real ids rise with time. Random ones would scatter the writes over the index.
        const id = `a${String(orders * 10 + made + index).padStart(31, '0')}`;
        return buyOf(`buyer-${made + index}`, { id }, true);
      });
      await commitBatch(database, decide, saleId, buys);
    }
  } finally {
    await database.dialect.close();
  }
  return saleId;
}

/** Each export has a new process, because the peak that Linux keeps is that of the process's whole life. */
async function measure(
  program: Spillway,
  env: NodeJS.ProcessEnv,
  saleId: string,
  orders: number,
): Promise<Sample & { peakMib: number }> {
  const server = await supervise({
    name: 'serve',
    command: ({ port }) => ({
      program: program.runtime,
      args: [program.script, 'serve'],
      env: { ...env, SPILLWAY_PORT: String(port), SPILLWAY_ADMIN_KEY: ADMIN_KEY, SPILLWAY_ROLES: 'admin' },
    }),
    isReady: (log) => /listening/i.test(log),
    url: (port) => `http://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
  try {
    const startedAt = performance.now();
    const headers = { authorization: `Bearer ${ADMIN_KEY}` };
    const { body } = await request(`${server.url}/admin/sales/${saleId}/orders.csv`, { headers });
    let lines = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, at + 1)) lines++;
    }
    const seconds = (performance.now() - startedAt) / 1000;
    if (lines !== orders + 1) throw new Error(`${lines} lines for ${orders} orders`);
    const status = await readFile(`/proc/${server.pid}/status`, 'utf8');
    return { perSecond: orders / seconds, shed: 0, peakMib: Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024 };
  } finally {
    await server.stop();
  }
}
