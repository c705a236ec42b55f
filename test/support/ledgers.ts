import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, onTestFinished } from 'vitest';
import { Auditor } from '../../src/features/audit/auditor.ts';
import { commitBatch } from '../../src/ledger/commit/commit-batch.ts';
import { readStockedSale } from '../../src/ledger/sales.ts';
import type { Database } from '../../src/platform/sql/database.ts';
import { migrate } from '../../src/platform/sql/migrations/migrate.ts';
import { type DatabaseConfig, openDatabase } from '../../src/platform/sql/open.ts';
import type { Command } from '../../src/sale/commands.ts';
import { type Decide, decide } from '../../src/sale/decide.ts';
import { type Json, uniqueId } from './api.ts';
import { defineOf } from './model.ts';
import { type DatabaseKind, describeWith, freshDatabase } from './shared.ts';

export type LedgerKind = 'sqlite' | DatabaseKind;

export const KINDS: LedgerKind[] = ['sqlite', 'postgres', 'mysql', 'mariadb'];

/** A place for a ledger with nothing in it, not even tables. */
export async function emptyStore(kind: LedgerKind): Promise<{ config: DatabaseConfig; drop(): Promise<void> }> {
  if (kind === 'sqlite') {
    const dataDir = await mkdtemp(join(tmpdir(), 'spillway-ledger-'));
    return { config: { kind, dataDir }, drop: () => rm(dataDir, { recursive: true, force: true }) };
  }
  const { url, drop } = await freshDatabase(kind);
  return { config: { kind: kind === 'mariadb' ? 'mysql' : kind, url }, drop };
}

/** An open database without tables, for the running test. */
export async function emptyLedger(kind: LedgerKind): Promise<{ config: DatabaseConfig; database: Database }> {
  const { config, drop } = await emptyStore(kind);
  const database = await openDatabase(config);
  onTestFinished(() => database.dialect.close().then(drop));
  return { config, database };
}

/** A migrated ledger for the enclosing suite, or a fresh one for each test. Its fields are filled in before a test runs. */
export function useLedger(kind: LedgerKind, { freshStores = false } = {}) {
  const [before, after] = freshStores ? [beforeEach, afterEach] : [beforeAll, afterAll];
  let drop: () => Promise<void>;
  const ledger = {
    kind,
    database: undefined as unknown as Database,
    config: undefined as unknown as DatabaseConfig,
    deploymentId: '',
    commit: (saleId: string, commands: Command[], rules: Decide = decide): Promise<Json> =>
      commitBatch(ledger.database, rules, saleId, commands),
    /** The outcome of one command. */
    run: async (saleId: string, command: Command): Promise<Json> =>
      (await ledger.commit(saleId, [command])).outcomes[0],
    async createSale(terms?: Json, items?: Json, pools?: Json) {
      const saleId = uniqueId('sale');
      await ledger.run(saleId, defineOf(saleId, terms, items, pools));
      return saleId;
    },
    item: async (saleId: string, index = 0) => (await readStockedSale(ledger.database, saleId))?.items[index],
    audit: (saleId: string) => new Auditor(ledger.database, undefined).audit(saleId),
  };
  before(async () => {
    ({ config: ledger.config, drop } = await emptyStore(kind));
    ledger.database = await openDatabase(ledger.config);
    ledger.deploymentId = (await migrate(ledger.database)).id;
  });
  after(async () => {
    await ledger.database?.dialect.close();
    await drop?.();
  });
  return ledger;
}

export type Ledger = ReturnType<typeof useLedger>;

/** The conformance suite: declares a suite once for each database. */
export function eachLedger(name: string, suite: (ledger: Ledger) => void) {
  for (const kind of KINDS) {
    describeWith(kind === 'sqlite' ? [] : [kind], `${name} (${kind})`, () => suite(useLedger(kind)));
  }
}
