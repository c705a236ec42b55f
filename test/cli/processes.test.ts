// @module-tag slow
// Launched as a user's shell would: the harness's own guard against orphans would pass to the children and hide a fault.
import { once } from 'node:events';
import { request } from 'node:http';
import { hostname } from 'node:os';
import { json } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { ADMIN_KEY, apiAt, bodyOf, eventually, JWT_SECRET, SKU } from '../support/api.ts';
import { launch, tempFolder } from '../support/program.ts';
import { eachSetup } from '../support/setups.ts';

const linesOf = (log, msg) =>
  log
    .match(/^.*\n/gm)
    .map((line) => JSON.parse(line))
    .filter((line) => line.msg === msg);

/** How a process's log line begins, up to its first field of its own. */
const lineFrom = (pid, field) => `"pid":${pid},"hostname":"${hostname()}","${field}"`;

eachSetup(
  'SPILLWAY_PROCESSES',
  ({ env, api: witness }) => {
    const serve = (overrides = {}) =>
      launch(['serve'], {
        cwd: tempFolder(),
        env: {
          ...env,
          SPILLWAY_ADMIN_KEY: ADMIN_KEY,
          SPILLWAY_JWT_SECRET: JWT_SECRET,
          SPILLWAY_PROCESSES: '2',
          ...overrides,
        },
      });

    const listedPids = async () =>
      bodyOf(await witness.admin('GET', '/admin/instances')).instances.map(({ pid }) => pid);

    /** Two children that have not been seen before, once both listen. */
    const seen = new Set([process.pid]);
    async function newChildren(printed) {
      const pids = await eventually(async () => {
        const fresh = (await listedPids()).filter((pid) => !seen.has(pid));
        expect(fresh).toHaveLength(2);
        return fresh;
      });
      for (const pid of pids) seen.add(pid);
      await Promise.all(pids.map((pid) => printed(lineFrom(pid, 'url'))));
      return pids;
    }

    async function started() {
      const parent = serve();
      const [{ url }] = linesOf(await parent.printed('"msg":"listening"'), 'listening');
      return { ...parent, url, api: apiAt(url), pids: await newChildren(parent.printed) };
    }

    it('share one port, and SIGTERM drains them all', async () => {
      const { api, url, pids, stop, printed } = await started();
      const sale = await api.createSale();

      // "100 Continue" proves that a child has the request. Connections are dealt in turn, so each child has some.
      const inFlight = [];
      for (const buyer of [api.buyer(), api.buyer(), api.buyer(), api.buyer()]) {
        const body = JSON.stringify({
          saleId: sale.id,
          sku: SKU,
          token: (await witness.buyer(buyer.id).token(sale)).token,
        });
        const headers = {
          authorization: `Bearer ${buyer.jwt}`,
          'content-type': 'application/json',
          expect: '100-continue',
        };
        const purchase = request(`${url}/seckill`, { method: 'POST', headers, agent: false });
        await once(purchase, 'continue');
        inFlight.push(async () => json((await once(purchase.end(body), 'response'))[0]));
      }
      const exited = stop('SIGTERM');
      await Promise.all(pids.map((pid) => printed(lineFrom(pid, 'signal'))));
      for (const finish of inFlight) expect(await finish()).toMatchObject({ status: 'PROCESSING' });

      const { code, stdout, stderr } = await exited;
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
      expect(linesOf(stdout, 'listening')).toMatchObject([{ processes: 2 }]);
      // Logs are written in the background, so it is their times that give the order.
      const [{ time }] = linesOf(stdout, 'listening');
      expect(linesOf(stdout, 'a process is ready').filter((line) => line.time <= time)).toMatchObject([
        { url },
        { url },
      ]);
      expect(await listedPids()).toEqual([process.pid]);
      await expect.poll(() => witness.orders(sale)).toHaveLength(4);
    });

    it('are replaced on the same port, ever more slowly, and do not outlive their parent', async () => {
      const { api, pids, stop, printed } = await started();
      for (const pid of pids) process.kill(pid, 'SIGKILL');
      const [replacement] = await newChildren(printed);
      await api.buyer().order(await api.createSale());

      process.kill(replacement, 'SIGKILL');
      const endings = linesOf(await printed(`"child":${replacement}`), 'a process has ended, and will be replaced');
      expect(endings).toMatchObject([{ backoffMs: 250, signal: 'SIGKILL' }, { backoffMs: 250 }, { backoffMs: 500 }]);

      // The children hold the parent's output open, so this resolves only when they have gone too.
      await stop('SIGKILL');
      await expect(api.get('/healthz')).rejects.toThrow();
    });

    it("stop the start with a child's reason, said once", async () => {
      const missing = new URL(env.SPILLWAY_DATABASE_URL as string);
      missing.pathname += '_missing';
      const { code, stdout, stderr } = await serve({ SPILLWAY_DATABASE_URL: missing.href }).exited;
      expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
      expect(stderr).toMatch(/^The database at SPILLWAY_DATABASE_URL cannot be used: .*\n$/);
    });
  },
  { only: ['redis+postgres'], freshStores: true },
);
