import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { sql } from 'kysely';
import { Auditor } from '../../src/features/audit/auditor.ts';
import { MIGRATIONS } from '../../src/platform/sql/migrations/all.ts';
import { pendingScript } from '../../src/platform/sql/migrations/migrate.ts';
import { planOf, tablesOf } from '../../src/platform/sql/migrations/plan.ts';
import { type DatabaseConfig, openDatabase } from '../../src/platform/sql/open.ts';
import { buildCommit, RELEASED } from '../../test/support/released.ts';
import type { Figure, Scenario } from '../harness/compare.ts';
import { whole } from '../harness/report.ts';
import type { Setup, Spillway, Stage } from '../harness/stage.ts';

const STORES = {
  sqlite: { name: 'SQLite', setup: 'embedded' },
  postgres: { name: 'PostgreSQL', setup: 'redis-postgres' },
  mariadb: { name: 'MariaDB', setup: 'redis-mariadb' },
} as const;
const ORDERS_PER_SALE = 10_000;
const BATCH = 1_000;
const SALE_TABLES = ['spillway_sales', 'spillway_items', 'spillway_holdings', 'spillway_orders', 'spillway_journal'];

/** Every id of a sale starts with the sale's own id, so replacing that text in its rows makes another sale. */
const saleId = (number: number): string => `abcdef${String(number).padStart(6, '0')}`;

const PRINT_PEAK = `data:text/javascript,${encodeURIComponent(`
  import { readFileSync } from 'node:fs';
  process.on('exit', () => console.error(/VmHWM.*/.exec(readFileSync('/proc/self/status', 'utf8'))[0]));
`)}`;

export const migration: Scenario = {
  title: 'Migrating a ledger that the released build wrote',
  unit: 'orders/s',
  size: 1_000_000,
  ids: Object.keys(STORES),
  notes: [
    `The size is the number of unpaid orders, in sales of up to ${whole(ORDERS_PER_SALE)}.`,
    "Times include the start of `spillway migrate`, and on SQLite the copy. Memory is that process's peak.",
    'The killed run gets SIGKILL halfway through the steps, and is started again. Every run ends with an audit.',
  ],
  async run(stage, { size, repeats, only }) {
    const figures: Figure[] = [];
    for (const [id, { name, setup }] of Object.entries(STORES)) {
      if (only && only !== id) continue;
      for (const [orders, killed] of [
        [Math.ceil(size / 10), false],
        [size, false],
        [size, true],
      ] as const) {
        const label = `${name}, ${whole(orders)} orders${killed ? ', killed once' : ''}`;
        console.error(label);
        const runs = [];
        for (let repeat = 0; repeat < repeats; repeat++) runs.push(await measure(stage, setup, orders, killed));
        figures.push(
          { name: `${label}, time`, unit: 's', runs: runs.map(({ seconds }) => seconds) },
          { name: `${label}, peak memory`, unit: 'MiB', runs: runs.map(({ peakMib }) => peakMib) },
        );
      }
    }
    return { results: [], figures };
  },
};

async function measure(stage: Stage, setup: Setup, orders: number, killed: boolean) {
  const { databaseUrl: url } = await stage.createStores(setup);
  const dataDir = await mkdtemp(join(tmpdir(), 'spillway-migration-'));
  try {
    const kind = setup === 'redis-postgres' ? 'postgres' : 'mysql';
    const config: DatabaseConfig = setup === 'embedded' ? { kind: 'sqlite', dataDir } : { kind, url };
    const env = { SPILLWAY_DATA_DIR: dataDir, SPILLWAY_DATABASE_URL: url };
    const filled = await fill(config, orders);
    const startedAt = performance.now();
    if (killed) {
      const steps = planOf(MIGRATIONS).filter(({ migration }) => migration > 1);
      await runMigrate(stage.program, env, steps[Math.floor(steps.length / 2)]?.id);
    }
    const peakMib = await runMigrate(stage.program, env);
    const seconds = (performance.now() - startedAt) / 1_000;
    await check(config, filled);
    return { seconds, peakMib };
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}

/** The released code sells one sale, and SQL copies it. */
async function fill(config: DatabaseConfig, orders: number): Promise<{ sales: number; orders: number }> {
  const folder = await buildCommit(RELEASED);
  const load = (path: string) => import(pathToFileURL(join(folder, path)).href);
  const built = ['ledger/open', 'ledger/migrate', 'ledger/transact', 'sale/decide'].map((name) => `dist/${name}.js`);
  const released = Object.assign({}, ...(await Promise.all([...built, 'test/support/model.ts'].map(load))));
  const sales = Math.ceil(orders / ORDERS_PER_SALE);
  const perSale = Math.ceil(orders / sales);
  const first = saleId(0);
  const database = await released.openDatabase(config);
  try {
    await released.migrate(database);
    const commit = (commands: unknown[]) => released.transact(database, released.decide, first, commands);
    await commit([released.defineOf(first, {}, [{ stock: perSale }])]);
    for (let made = 0; made < perSale; made += BATCH) {
      const ids = Array.from({ length: Math.min(BATCH, perSale - made) }, (_, at) =>
        String(made + at).padStart(20, '0'),
      );
      await commit(ids.map((id) => released.buyOf(`${first}-${Number(id)}`, { id: first + id }, true)));
    }
    const tables = tablesOf(MIGRATIONS.slice(0, 1)).filter(({ name }) => SALE_TABLES.includes(name));
    for (let copy = 1; copy < sales; copy++) {
      for (const { name, columns, primaryKey } of tables) {
        const values = Object.entries(columns).map(([column, type]) =>
          type.startsWith('integer') ? column : `replace(${column}, '${first}', '${saleId(copy)}')`,
        );
        const range = `${primaryKey[0]} >= '${first}' and ${primaryKey[0]} < '${saleId(1)}'`;
        await sql
          .raw(`insert into ${name} select ${values} from ${name} where ${range}`)
          .execute(database.dialect.writer);
      }
    }
  } finally {
    await database.dialect.close();
  }
  return { sales, orders: sales * perSale };
}

/** Returns the peak memory in MiB. With `killAt`, the process is killed when it reports that step. */
async function runMigrate(program: Spillway, env: NodeJS.ProcessEnv, killAt?: string): Promise<number> {
  const child = spawn(program.runtime, ['--import', PRINT_PEAK, program.script, 'migrate'], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let output = '';
  createInterface(child.stderr).on('line', (line) => {
    output += `${line}\n`;
    if (killAt && line.includes(`step ${killAt}`)) child.kill('SIGKILL');
  });
  const [code, signal] = await once(child, 'close');
  if (killAt ? signal !== 'SIGKILL' : code !== 0) throw new Error(`migrate ended with ${signal ?? code}:\n${output}`);
  return Number(/VmHWM:\s*(\d+)/.exec(output)?.[1]) / 1_024;
}

async function check(config: DatabaseConfig, { sales, orders }: { sales: number; orders: number }): Promise<void> {
  const database = await openDatabase(config);
  try {
    if ((await pendingScript(database)) !== '') throw new Error('steps are left');
    const count = sql<{ n: number }>`select count(*) as n from spillway_orders`;
    const found = (await database.read((db) => count.execute(db))).rows[0]?.n;
    if (found !== orders) throw new Error(`${found} of ${orders} orders are left`);
    const auditor = new Auditor(database, undefined);
    for (let number = 0; number < sales; number++) {
      const report = await auditor.audit(saleId(number));
      if (!report?.ok) throw new Error(`the audit of ${saleId(number)} found: ${JSON.stringify(report)}`);
    }
  } finally {
    await database.dialect.close();
  }
}
