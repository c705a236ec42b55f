// @module-tag slow
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Auditor } from '../../../src/features/audit/auditor.ts';
import { ADMIN_KEY, type Api, bodyOf, eventually } from '../../support/api.ts';
import { launch, tempFolder } from '../../support/program.ts';
import { eachSetup } from '../../support/setups.ts';

const salesAt = async (api: Api) => bodyOf(await api.admin('GET', '/admin/sales')).sales;

function begin(url: string, line: string) {
  const cwd = tempFolder();
  const env = { SPILLWAY_URL: url, SPILLWAY_ADMIN_KEY: ADMIN_KEY };
  return { cwd, ...launch(['rehearse', ...line.split(' ')], { cwd, env }) };
}

const reportOf = ({ cwd }) => readFileSync(join(cwd, readdirSync(cwd)[0] as string), 'utf8');

/** A proxy in front of `url`. `before` runs for each call, and may answer it in the engine's place. */
async function front(url: string, before) {
  const server = createServer(async (request, response) => {
    await before(response);
    if (response.writableEnded) return;
    const { method, headers } = request;
    const onward = httpRequest(url + request.url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2_000 }), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const untilOrdered = (api: Api) =>
  eventually(async () => {
    const [sale] = await salesAt(api);
    expect(sale.items[0].unpaid).toBeGreaterThan(0);
    return sale;
  });

eachSetup(
  'spillway rehearse',
  ({ start, manyInstances }) => {
    it('sends a crowd through a waiting room', async () => {
      const { api, url } = await start();
      const run = begin(url, '--buyers 60 --units 20 --rate 200 --admit-per-minute 600 --json --max-wait 100');
      const { code, stdout, stderr } = await run.exited;
      expect(code, stdout + stderr).toBe(0);
      const { crowd } = JSON.parse(stdout);
      expect(crowd.outcomes).toEqual({ ordered: 20, sold_out: 40 });
      expect(crowd.room.admitted).toBe(crowd.funnel.token);
      expect(crowd.room.wait.percentiles[50]).toBeGreaterThan(1_000);
      expect(reportOf(run)).toContain('a minute (600 set)');
      expect(await salesAt(api)).toEqual([]);
    });

    it('sends a crowd for baskets over a pool', async () => {
      const { api, url } = await start();
      const run = begin(url, '--buyers 30 --units 32 --lines 3 --rate 200 --json --max-wait 100');
      const { code, stdout, stderr } = await run.exited;
      expect(code, stdout + stderr).toBe(0);
      expect(JSON.parse(stdout).crowd.outcomes).toEqual({ ordered: 10, sold_out: 20 });
      expect(reportOf(run)).toContain('3 lines each, over one pool');
      const tooFew = await begin(url, '--buyers 1 --units 2 --lines 3 --rate 1').exited;
      expect(tooFew).toMatchObject({ code: 1, stderr: expect.stringContaining('--units of at least 3') });
      expect(await salesAt(api)).toEqual([]);
    });

    it('sends a crowd, audits, cleans up and writes a report', async () => {
      const { api, url } = await start(manyInstances ? { SPILLWAY_ROLES: 'admin,worker,scheduler,catalog' } : {});
      const buyerUrl = manyInstances ? (await start({ SPILLWAY_ROLES: 'gateway' })).url : url;
      const run = begin(
        url,
        `--buyers 200 --units 30 --rate 400 --buyer-url ${buyerUrl} --report r.html --json --max-wait 100`,
      );
      const { code, stdout, stderr } = await run.exited;
      expect(code, stdout + stderr).toBe(0);
      expect(JSON.parse(stdout)).toMatchObject({
        removed: true,
        ledger: { orders: 30, audit: { ok: true, pending: 0 } },
        crowd: { funnel: { arrived: 200, token: 200, ordered: 30 }, outcomes: { ordered: 30, sold_out: 170 } },
      });
      expect(stderr).toContain('\n200/200 buyers, 0 waiting, 30 orders');
      expect(stderr).not.toContain('\r');
      expect(await salesAt(api)).toEqual([]);
      const page = readFileSync(join(run.cwd, 'r.html'), 'utf8');
      expect(page.match(/<svg /g)).toHaveLength(4);
      expect(page).not.toMatch(/NaN|Infinity|undefined|src=|href=/);
    });
  },
  { autostart: false },
);

eachSetup(
  'spillway rehearse in trouble',
  ({ start, spawn }) => {
    const fresh = (env = {}) => start({ SPILLWAY_DATA_DIR: tempFolder(), ...env });

    it("is not ready without a scheduler, or behind a proxy that fails, and names the proxy's status", async () => {
      const { url } = await fresh({ SPILLWAY_ROLES: 'gateway,admin,catalog' });
      let calls = 0;
      const proxy = await front(url, (response) => calls++ % 10 >= 3 && response.writeHead(502).end('<h1>Bad Gateway'));
      const run = begin(url, `--buyers 20 --units 5 --rate 200 --buyer-url ${proxy}`);
      const { code, stdout } = await run.exited;
      expect(code).toBe(2);
      expect(stdout).toMatch(/HTTP 502, not JSON.*Not ready.*calls failed.*role scheduler/s);
      expect(reportOf(run)).toContain('box failed');
    });

    it('keeps no buyer waiting for a connection on a slow network', async () => {
      const { url } = await fresh();
      // After the five probes, no call is answered until the whole crowd's calls have come.
      let calls = 0;
      let release = () => {};
      const allCame = new Promise((resolve) => {
        release = resolve;
      });
      const proxy = await front(url, () => {
        if (++calls === 305) release();
        return calls > 5 && allCame;
      });
      const line = `--buyers 300 --units 5 --rate 1000 --buyer-url ${proxy} --max-wait 100 --max-errors 100 --json`;
      const { crowd } = JSON.parse((await begin(url, line).exited).stdout);
      expect(crowd.outcomes).toEqual({ ordered: 5, sold_out: 295 });
      expect(crowd.setbacks).not.toHaveProperty('UND_ERR_HEADERS_TIMEOUT');
    });

    it('stops, and writes a red report, when the engine is killed midway', async () => {
      const { api, url, kill } = await spawn({ SPILLWAY_DATA_DIR: tempFolder() });
      const run = begin(url, '--buyers 100000 --units 1000 --rate 20 --max-wait 0.1');
      await untilOrdered(api);
      await kill();
      expect((await run.exited).code).toBe(1);
      expect(reportOf(run)).toMatch(/box failed.*did not finish.*calls failed.*<svg /s);
      expect(reportOf(run)).not.toMatch(/NaN|Infinity|undefined/);
    });

    it('cleans up on Ctrl-C', async () => {
      const { api, url } = await fresh();
      const run = begin(url, '--buyers 10000 --units 1000 --rate 50');
      await untilOrdered(api);
      expect((await run.stop('SIGINT')).code).toBe(130);
      expect(reportOf(run)).toMatch(/Not ready.*interrupted/);
      expect(await salesAt(api)).toEqual([]);
    });

    it('cleans up when buyers cannot get in', async () => {
      const [{ api, url }, stranger] = [await fresh(), await fresh()];
      const { code, stderr } = await begin(url, `--buyers 5 --units 1 --rate 50 --buyer-url ${stranger.url}`).exited;
      expect(code).toBe(1);
      expect(stderr).toContain(`A buyer gets no token at ${stranger.url}/ (unauthenticated)`);
      expect(await salesAt(api)).toEqual([]);
    });

    it('fails, with a report, when the orders are not as expected', async () => {
      const { api, url } = await fresh();
      bodyOf(await api.admin('PATCH', '/admin/settings', { paused: true }));
      const run = begin(url, '--buyers 5 --units 2 --rate 50');
      const { code, stdout } = await run.exited;
      expect(code).toBe(2);
      expect(stdout).toMatch(/5 paused.*\n.*Orders in the ledger: 0, not 2\./);
      expect(reportOf(run)).toContain('5 paused');
      expect(await salesAt(api)).toEqual([]);
    });

    it('fails on a finding of the audit', async () => {
      const { api, url, app } = await fresh();
      const { audit } = Auditor.prototype;
      const spy = vi.spyOn(Auditor.prototype, 'audit').mockImplementation(async function (saleId) {
        await app.parts.database.write((db) => db.deleteFrom('spillway_holdings').execute());
        return audit.call(this, saleId);
      });
      onTestFinished(() => spy.mockRestore());
      const { code, stdout } = await begin(url, '--buyers 5 --units 2 --rate 50').exited;
      expect(code).toBe(2);
      expect(stdout).toContain('The audit found');
      expect(await salesAt(api)).toEqual([]);
    });

    it.each([
      ['--buyers 1e3 --units 1 --rate 1', 'a whole number from 1'],
      ['--buyers 1 --units 1 --rate 1 --max-wait 5s', 'without a unit'],
      ['--buyers 1000000 --units 1 --rate 1', 'more than six hours'],
      ['--buyers 1 --units 1 --rate 1 --report missing/r.html', 'cannot be written (ENOENT)'],
      ['--buyers 1 --units 1 --rate 1 --buyer-url shop', '--buyer-url must give an address'],
    ])('refuses %s before it opens anything', async (line, message) => {
      const { code, stderr } = await begin((await fresh()).url, line).exited;
      expect(code).toBe(1);
      expect(stderr).toContain(message);
      expect(stderr).not.toContain('Opened');
    });
  },
  { only: ['embedded'], autostart: false },
);
