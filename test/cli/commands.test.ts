import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import Database from 'libsql';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { ADMIN_KEY, apiAt, eventually, item, SKU, saleDefinition } from '../support/api.ts';
import { launch, ROOT, tempFolder } from '../support/program.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup(
  "the operators' commands",
  ({ start }) => {
    let cwd = '';
    let url = '';
    let dataDir = '';
    const api = apiAt(() => url);
    beforeEach(() => {
      cwd = tempFolder();
      dataDir = tempFolder();
    });
    const serve = async () => {
      const instance = await start({ SPILLWAY_DATA_DIR: dataDir });
      url = instance.url;
    };

    const begin = (line: string, env = {}) =>
      launch(line.split(' '), { cwd, env: { SPILLWAY_URL: url, SPILLWAY_ADMIN_KEY: ADMIN_KEY, TMPDIR: cwd, ...env } });
    const run = (line: string, env = {}) => begin(line, env).exited;
    const json = async (line: string) => JSON.parse((await run(`${line} --json`)).stdout);
    const save = (name: string, sale: object) => writeFileSync(join(cwd, name), JSON.stringify(sale, null, 2));

    async function listen(handle: (incoming: IncomingMessage, outgoing: ServerResponse) => unknown) {
      const server = createServer(handle).listen(0, '127.0.0.1');
      onTestFinished(() => server.close().closeAllConnections());
      await once(server, 'listening');
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    }

    it('previews, creates and changes a sale, and points at the line that the engine refuses', {
      tags: 'slow',
    }, async () => {
      await serve();
      const sale = saleDefinition();
      save('drop.json', sale);
      expect(await json('sale apply drop.json --dry-run')).toMatchObject({ action: 'create', applied: false });
      expect((await api.admin('GET', '/admin/sales/drop')).status).toBe(404);
      expect((await run('sale apply drop.json')).stdout).toContain('Created. drop is OPEN.');

      save('drop.json', { ...sale, items: [item(SKU, { stock: 25 })] });
      expect((await run('sale apply drop.json')).stdout).toContain('~ items["lantern"].stock: 10 -> 25\nUpdated.');
      await api.buyer().order({ id: 'drop', definition: sale });
      save('drop.json', { ...sale, items: [item(SKU, { price: 1 })] });
      expect(await run('sale apply drop.json')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('drop.json:10: items[0].price cannot change'),
      });
      expect(await json('sale show drop')).toMatchObject({ revision: 2, items: [{ stock: 25, price: 9900 }] });

      expect((await run('sale pause drop')).stdout).toBe('drop is PAUSED.\n');
      expect((await run('sale resume drop')).stdout).toBe('drop is OPEN.\n');
      await run('sale end drop');
      expect(await json('sale list')).toMatchObject({ sales: [{ id: 'drop', state: 'ENDED', items: [{ sku: SKU }] }] });
      expect((await run('sale list')).stdout).toMatch(/drop +ENDED .* 25 +24 +1 +0 +Lantern drop/);
      expect((await run('sale list --state open,Paused')).stdout).toBe('No sales match.\n');
      expect((await run('sale list --from 2020-01-01 --to 2999-01-01')).stdout).toContain('drop');
      expect(await run('sale list --to 2027-02-30')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('--to must'),
      });
    });

    it('applies relative times once, until it is told to reschedule', { tags: 'slow' }, async () => {
      await serve();
      const slots = [{ id: 'first', startsAt: '+1h', endsAt: '+2h' }];
      const sale = saleDefinition({ startsAt: '+1h', endsAt: '+3h', slots, items: [item(SKU, { slot: 'first' })] });
      save('drop.json', sale);
      const { endsAt } = (await json('sale apply drop.json')).sale;
      save('drop.json', { ...sale, endsAt: '+4h' });
      expect((await run('sale apply drop.json')).stdout).toMatch(/^Nothing changes\.\n.*endsAt.*--reschedule/);
      const moved = (await json('sale apply drop.json --reschedule')).sale;
      expect(moved.revision).toBe(2);
      expect(Date.parse(moved.endsAt) - Date.parse(endsAt)).toBeGreaterThanOrEqual(3_600_000);
      expect((await run('sale show drop')).stdout).toMatch(/SLOT +STARTS.*\nfirst /);
    });

    it("never overwrites someone's edit or new sale from between its read and its write", {
      tags: 'slow',
    }, async () => {
      await serve();
      const sale = saleDefinition();
      save('drop.json', sale);
      let edits = 0;
      const proxy = await listen(async (incoming, outgoing) => {
        const { method, headers } = incoming;
        if (method === 'PUT') await api.admin('PUT', '/admin/sales/drop', { ...sale, title: `Theirs ${++edits}` });
        incoming.pipe(
          request(url + incoming.url, { method, headers }, (answer) =>
            answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
          ),
        );
      });
      for (const title of ['Theirs 1', 'Theirs 2']) {
        const result = await run(`sale apply drop.json --url ${proxy}`);
        expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('Someone changed drop') });
        expect((await api.admin('GET', '/admin/sales/drop')).body.title).toBe(title);
      }
    });

    it('shows escapes as text, and prints a definition that applies as no change', { tags: 'slow' }, async () => {
      await serve();
      const title = '灯笼\u001b[2J\u009b31m\u202e\n#1: "x" \\ ';
      const { id } = await api.createSale({ title, items: [item('007', { title, limitPerBuyer: 1 })] });
      for (const line of ['sale list', `sale show ${id}`]) {
        expect((await run(line)).stdout).toContain('灯笼\\u001b[2J\\u009b31m\\u202e\\u000a#1');
      }
      for (const format of ['', ' --json']) {
        const { stdout } = await run(`sale show ${id} --definition${format}`);
        expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
        writeFileSync(join(cwd, 'copy'), stdout);
        expect((await run('sale apply copy')).stdout).toMatch(/^Nothing changes/);
      }
    });

    it('reads standard input', () => {
      const { status, stderr } = spawnSync(join(ROOT, 'dist/cli/main.js'), ['sale', 'apply', '-'], {
        cwd,
        env: { PATH: process.env.PATH },
        input: JSON.stringify(saleDefinition({ stock: 1.5 })),
      });
      expect([status, String(stderr)]).toEqual([1, expect.stringContaining('stdin:1: items[0].stock is "1.5"')]);
    });

    it('finds the engine by host and port and the key in the data folder, and never creates one', {
      tags: 'slow',
    }, async () => {
      await serve();
      const env = { SPILLWAY_URL: '', SPILLWAY_ADMIN_KEY: '', SPILLWAY_PORT: new URL(url).port };
      expect(await run('sale list', env)).toMatchObject({ code: 1, stderr: expect.stringContaining('No admin key') });
      expect(readdirSync(cwd)).toEqual([]);
      writeFileSync(join(cwd, 'admin-key'), `${ADMIN_KEY}\n`);
      expect(await run('sale list', { ...env, SPILLWAY_DATA_DIR: cwd })).toMatchObject({ code: 0 });
    });

    it('tells a finding from an audit that could not run', { tags: 'slow' }, async () => {
      await serve();
      const sale = await api.createSale();
      await api.buyer().order(sale);
      expect(await run('audit')).toMatchObject({ code: 0, stdout: expect.stringContaining(`${sale.id}: ok`) });
      expect(await run('audit missing')).toMatchObject({ code: 1, stderr: expect.stringContaining('no such sale') });

      const file = readdirSync(dataDir).find((name) => /\.(db|sqlite)$/.test(name));
      const database = new Database(join(dataDir, String(file)));
      database.exec('update spillway_items set available = available + 1, unpaid = unpaid - 1');
      database.close();
      expect(await run('audit')).toMatchObject({ code: 2, stdout: expect.stringContaining('1 with findings') });
    });

    it("exports the API's CSV byte for byte, or JSON lines", { tags: 'slow' }, async () => {
      await serve();
      const sale = await api.createSale();
      const order = await api.buyer('张伟').order(sale);
      const csv = await fetch(`${url}/admin/sales/${sale.id}/orders.csv`, {
        headers: { authorization: `Bearer ${ADMIN_KEY}` },
      });
      expect(await run(`orders export ${sale.id} -o orders.csv`)).toMatchObject({ code: 0, stdout: '' });
      expect(readFileSync(join(cwd, 'orders.csv'))).toEqual(Buffer.from(await csv.arrayBuffer()));
      expect(await json(`orders export ${sale.id}`)).toEqual(order);
      expect(readdirSync(cwd)).toEqual(['orders.csv']);
    });

    it('creates a key that works within its scope until it is revoked', { tags: 'slow' }, async () => {
      await serve();
      const env = { SPILLWAY_ADMIN_KEY: (await run('keys create support --scope read')).stdout.trim() };
      expect((await run('keys list')).stdout).toMatch(/^support +read /m);
      expect(await run('sale list', env)).toMatchObject({ code: 0, stdout: expect.stringContaining('No sales') });
      expect(await run('sale pause drop', env)).toMatchObject({ code: 1, stderr: expect.stringContaining('scope') });
      expect((await run('keys revoke support')).stdout).toBe('Revoked support.\n');
      await eventually(async () => expect((await run('sale list', env)).stderr).toContain('does not accept this key'));
    });

    it('leaves nothing of an export that is cut off or interrupted, and keeps the earlier file', {
      tags: 'slow',
    }, async () => {
      const cut = await listen((_, outgoing) => outgoing.write('id,sku\n1,red\n', () => outgoing.destroy()));
      writeFileSync(join(cwd, 'orders.csv'), 'earlier');
      for (const output of ['orders.csv', '-']) {
        expect(await run(`orders export drop -o ${output} --url ${cut}`)).toMatchObject({ code: 1, stdout: '' });
      }
      const stalled = await listen((_, outgoing) => outgoing.write('id,sku\n'));
      const exporting = begin(`orders export drop -o orders.csv --url ${stalled}`);
      await eventually(() => expect(readdirSync(cwd)).toHaveLength(2));
      expect((await exporting.stop('SIGINT')).code).toBe(130);
      expect(readdirSync(cwd)).toEqual(['orders.csv']);
      expect(readFileSync(join(cwd, 'orders.csv'), 'utf8')).toBe('earlier');
    });
  },
  { only: ['embedded'], autostart: false },
);
