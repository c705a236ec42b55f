// @module-tag slow
import { copyFileSync, cpSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import { ADMIN_KEY, bodyOf, eventually, SKU } from '../../support/api.ts';
import { savePoint } from '../../support/backups.ts';
import { describeInBrowser } from '../../support/browser.ts';
import { type Env, spawnEngine, startEngine } from '../../support/engine.ts';
import { launch, tempFolder } from '../../support/program.ts';
import { describeWith, sharedRedisUrl } from '../../support/shared.ts';
import { expectNone, NONE, pay, stateOf } from './support.ts';

async function start(folder: string, env: Env = {}) {
  const instance = await startEngine({ SPILLWAY_DATA_DIR: folder, ...env });
  onTestFinished(instance.stop);
  return instance;
}

function putInPlace(backup: string, folder: string) {
  for (const suffix of ['-wal', '-shm']) rmSync(join(folder, `spillway.db${suffix}`), { force: true });
  copyFileSync(backup, join(folder, 'spillway.db'));
}

it("follows the runbook's restore on SQLite, from the shop's records alone", async () => {
  const [cwd, folder] = [tempFolder(), tempFolder()];
  const env = { SPILLWAY_DATA_DIR: folder, SPILLWAY_ADMIN_KEY: ADMIN_KEY, SPILLWAY_URL: '' };
  const run = (line: string) => launch(line.split(' '), { cwd, env }).exited;
  const before = await start(folder);
  const sale = await before.api.createSale({ stock: 1 });
  expect(await run('backup backup.db')).toMatchObject({ code: 0 });
  expect(statSync(join(cwd, 'backup.db')).mode & 0o777).toBe(0o600);
  expect(await run('backup backup.db')).toMatchObject({ code: 1, stderr: expect.stringContaining('never overwrites') });
  const { id, buyerId } = await pay(before.api, await before.api.buyer().order(sale));
  await before.stop();

  putInPlace(join(cwd, 'backup.db'), folder);
  const after = await spawnEngine({ SPILLWAY_DATA_DIR: folder });
  onTestFinished(after.kill);
  env.SPILLWAY_URL = after.url;
  expect(after.output()).toMatch(/"reason":"database_moved".*"msg":"the ledger is in quarantine"/);
  expect((await run('quarantine show')).stdout).toMatch(/In quarantine since .*database_moved/);
  const payments = [{ paymentId: 'p', amount: 9900 }];
  const record = JSON.stringify({ id, saleId: sale.id, buyerId, sku: SKU, quantity: 1, status: 'PAID', payments });
  writeFileSync(join(cwd, 'lost.jsonl'), `\ufeff${record}\r\n\r\n`);
  expect(await run('quarantine enter lost.jsonl')).toMatchObject({
    code: 0,
    stdout: 'Entered 1 order, and refused 0.\n',
  });
  expect(await run('quarantine lift')).toMatchObject({ code: 0, stdout: 'Lifted the quarantine.\n' });
  expect(await after.api.buyer().purchase(sale)).toMatchObject({ code: 'sold_out' });
  expect(bodyOf(await after.api.admin('GET', `/admin/sales/${sale.id}/totals`)).money.received).toBe(9900);

  await after.kill();
  await expectNone(await start(folder));
});

it('tells a renamed data folder from a copied one, and notices an older file in the same folder', async () => {
  const [first, renamed, copied, old] = ['a', 'b', 'c', 'old.db'].map((name) => join(tempFolder(), name));
  const before = await start(first);
  const sale = await before.api.createSale();
  const live = new Sqlite(join(first, 'spillway.db'));
  live.prepare('vacuum into ?').run(old);
  live.close();
  await before.api.buyer().order(sale);
  await before.stop();

  renameSync(first, renamed);
  cpSync(renamed, copied, { recursive: true });
  const same = await start(renamed);
  await expectNone(same);
  await same.stop();
  expect(await stateOf((await start(copied)).api)).toMatchObject({ reason: 'database_moved' });
  putInPlace(old, renamed);
  expect(await stateOf((await start(renamed)).api)).toMatchObject({ reason: 'database_moved' });
});

describeWith(['redis'], 'the quarantine', () => {
  describeInBrowser('in the console', (openPage) => {
    it('has a banner to download the lost orders, enter them and lift it', async () => {
      const { api, app, url } = await start(tempFolder(), { SPILLWAY_REDIS_URL: sharedRedisUrl() });
      const sale = await api.createSale();
      const loseCommits = await savePoint(app.parts.database);
      const order = await pay(api, await api.buyer().order(sale));
      await app.parts.sync?.sync(sale.id);
      const page = await openPage();
      const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
      await page.goto(`${url}/console`);
      await page.getByLabel('Admin key or API key').fill(ADMIN_KEY);
      await press('Sign in');

      await loseCommits();
      await page.getByText('The database has lost commits').waitFor();
      const [download] = await Promise.all([page.waitForEvent('download'), press('Download lost orders')]);
      expect(JSON.parse(readFileSync(await download.path(), 'utf8'))).toMatchObject(order);
      for (const name of ['Enter lost orders', 'Enter']) await press(name);
      await page.getByText('Orders entered: 1. Refused: 0.').waitFor();
      for (const name of ['Lift quarantine', 'Lift']) await press(name);
      await page.getByRole('region', { name: 'Quarantine' }).waitFor({ state: 'detached' });
      await eventually(async () => expect(await stateOf(api)).toEqual(NONE));
      expect(await api.orders(sale)).toEqual([order]);
    });
  });
});
