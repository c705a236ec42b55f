import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { sql } from 'kysely';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { DatabaseConfig } from '../../src/platform/sql/open.ts';
import { type Env, startEngine } from '../support/engine.ts';
import { emptyLedger, emptyStore, KINDS } from '../support/ledgers.ts';
import { describeWith } from '../support/shared.ts';

const PROGRAM = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

async function spillwayMigrate(args: string[], env: Env = {}) {
  return (await promisify(execFile)(process.execPath, [PROGRAM, 'migrate', ...args], { env })).stdout;
}

const envOf = (config: DatabaseConfig): Env =>
  config.kind === 'sqlite' ? { SPILLWAY_DATA_DIR: config.dataDir } : { SPILLWAY_DATABASE_URL: config.url };

for (const kind of KINDS) {
  describeWith(kind === 'sqlite' ? [] : [kind], `spillway migrate (${kind})`, () => {
    it('prints what is pending without running it, and then runs it', { tags: 'slow' }, async () => {
      const { config, drop } = await emptyStore(kind);
      onTestFinished(drop);
      const env = envOf(config);
      expect(await spillwayMigrate(['--print'], env)).toContain('create table if not exists spillway_orders');
      expect(await spillwayMigrate([], env)).toBe('The schema is now up to date.\n');
      expect(await spillwayMigrate(['--print'], env)).toBe('');
    });

    if (kind === 'sqlite') return;
    it('prints a schema on which a user who may not create tables can sell', { tags: 'slow' }, async () => {
      const { config, database } = await emptyLedger(kind);
      const run = async (statements: string[]) => {
        for (const statement of statements) await sql.raw(statement).execute(database.dialect.writer);
      };
      const url = new URL(config.url);
      const user = `u${randomBytes(8).toString('hex')}`;
      const rights = 'select, insert, update, delete';
      // Both hosts, because a server may know the loopback address by either.
      const account = kind === 'postgres' ? user : `${user}@localhost, ${user}@'127.0.0.1'`;
      const tables = kind === 'postgres' ? 'all tables in schema public' : `${url.pathname.slice(1)}.*`;
      const grant = `grant ${rights} on ${tables} to ${account}`;
      await run([`create user ${account}`, grant]);
      if (kind === 'postgres') await run(['revoke create on schema public from public']);
      url.username = user;
      const env = { SPILLWAY_DATABASE_URL: url.href };
      await expect(startEngine(env)).rejects.toThrow(/denied.*spillway migrate/);

      const script = await spillwayMigrate(['--print', '--dialect', config.kind]);
      await run([...script.split(';\n').filter(Boolean), grant]);
      const { api, stop } = await startEngine(env);
      onTestFinished(stop);
      const sale = await api.createSale({ stock: 1 });
      expect(await api.buyer('ann').purchase(sale)).toMatchObject({ status: 'SUCCESS' });
    });
  });
}

describe('spillway migrate', () => {
  it('refuses --dialect without --print', async () => {
    await expect(spillwayMigrate(['--dialect', 'mysql'])).rejects.toThrow('--dialect needs --print');
  });
});
