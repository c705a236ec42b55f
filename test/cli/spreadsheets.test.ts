// @module-tag slow
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { ADMIN_KEY, apiAt, bodyOf, saleDefinition } from '../support/api.ts';
import { startEngine } from '../support/engine.ts';
import { launch, tempFolder } from '../support/program.ts';

it('applies and exports items, copies the sale, and blocks buyers from a file', async () => {
  const cwd = tempFolder();
  const engine = await startEngine({ SPILLWAY_DATA_DIR: cwd });
  onTestFinished(() => engine.stop());
  const api = apiAt(() => engine.url);
  const env = { SPILLWAY_URL: engine.url, SPILLWAY_ADMIN_KEY: ADMIN_KEY };
  const run = (line: string) => launch(line.split(' '), { cwd, env }).exited;
  const save = (name: string, content) => writeFileSync(join(cwd, name), content);
  const times = { startsAt: '2090-01-01T10:00:00Z', endsAt: '2090-01-01T12:00:00Z' };
  save('drop.json', JSON.stringify(saleDefinition({ ...times, items: undefined })));

  save('items.csv', 'sku,title,price,stock,slot\n\n007,Lamp,19.9,5,noon');
  expect((await run('sale apply drop.json --items items.csv')).stderr).toContain('items.csv: row 3, column E (slot): ');
  save('items.csv', Buffer.from('sku,title,price,stock\n007,\xb5\xc6,19.9,5', 'latin1'));
  expect((await run('sale apply drop.json --items items.csv')).stderr).toContain('--encoding gb18030');
  expect((await run('sale apply drop.json --items items.csv --encoding gb18030')).stdout).toContain('Created.');
  await run('sale items drop -o items.xlsx');
  expect((await run('sale apply drop.json --items items.xlsx')).stdout).toContain('Nothing changes');

  await api.admin('POST', '/admin/sales/drop/end');
  const copy = 'sale copy drop again --starts-at 2090-02-01T20:00:00+08:00';
  expect((await run(copy)).stdout).toContain('Created. again is SCHEDULED.');
  expect(await bodyOf(await api.admin('GET', '/admin/sales/again'))).toMatchObject({
    endsAt: '2090-02-01T14:00:00.000Z',
    items: [{ sku: '007', title: '灯', price: 1990, available: 5 }],
  });
  expect(await run(copy)).toMatchObject({ code: 1, stderr: expect.stringContaining('again exists already') });

  save('bots.csv', 'Name;Buyer ID\nAl;u1\nBo;u2');
  expect((await run('blocks add --file bots.csv')).stdout).toBe('Blocked 2.\n');
}, 90_000);
