// @module-tag slow
// Every role in a process of its own, behind the nginx configuration that deploy/ ships.
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { createClient } from '../../src/client/index.ts';
import { ROLES } from '../../src/platform/roles.ts';
import { apiAt, bodyOf, expectProblem, mintJwt, SKU, tally, uniqueId } from '../support/api.ts';
import { pipeline } from '../support/pipeline.ts';
import { nginxProgram, startNginx } from '../support/servers/nginx.ts';
import { findProgram } from '../support/servers/programs.ts';
import { eachSetup } from '../support/setups.ts';
import { logIn } from '../support/sockets.ts';

const BUYERS_AT_ONCE = 8;
const FLOOD_ROUND = 1_000;

/** Repeats `step` in several lanes for as long as `during` takes. */
async function meanwhile(lanes, step, during) {
  let over = false;
  const lane = async () => {
    while (!over) await step();
  };
  const work = during().finally(() => {
    over = true;
  });
  await Promise.all([work, ...Array.from({ length: lanes }, lane)]);
}

function suite({ spawn }) {
  const running = {};
  let nginx: Awaited<ReturnType<typeof startNginx>>;
  const front = apiAt(() => nginx.url);
  const back = apiAt(() => nginx.adminUrl);

  beforeEach(async () => {
    for (const role of ROLES) running[role] = [];
    await Promise.all(
      [...ROLES, 'gateway', 'gateway'].map(async (role) => {
        const instance = await spawn({ SPILLWAY_ROLES: role });
        running[role].push(instance);
      }),
    );
    nginx = await startNginx(Object.fromEntries(ROLES.map((role) => [role, running[role].map(({ url }) => url)])));
  });
  afterEach(() => nginx?.stop());

  it('are each listed and healthy, and serve only their own paths', async () => {
    await expect
      .poll(async () =>
        bodyOf(await back.admin('GET', '/admin/instances'))
          .instances.map(({ roles }) => `${roles}`)
          .sort(),
      )
      .toEqual([...ROLES, 'gateway', 'gateway'].sort());
    for (const role of ROLES) {
      const [{ api }] = running[role];
      bodyOf(await api.get('/readyz'));
      expect((await api.get('/seckill/sales')).status).toBe(role === 'catalog' ? 200 : 404);
      expect((await api.get('/seckill/orders')).status).toBe(role === 'gateway' ? 401 : 404);
      expect((await api.get('/admin/sales')).status).toBe(role === 'admin' ? 401 : 404);
    }
    bodyOf(await front.get('/seckill/time'));
    expect((await front.admin('GET', '/admin/sales')).status).toBe(404);
  });

  it('sell, push, expire and sell again', async () => {
    const sale = await back.createSale({ stock: 1, paymentWindowSeconds: 1, paymentGraceSeconds: 0 });
    const available = async () => (await front.get(`/seckill/sales/${sale.id}`)).body.items?.[0].available;
    await expect.poll(available).toBe(1);
    const buyer = front.buyer();
    const socket = await logIn(nginx.url, buyer.jwt, sale);
    // 202: it went by the gate and the queue, so the worker has made the order.
    const { requestId } = bodyOf(await buyer.buy(sale), 202);
    await expect.poll(socket.results).toMatchObject([
      { requestId, order: { status: 'UNPAID' } },
      { requestId, order: { status: 'EXPIRED' } },
    ]);
    await expect.poll(() => front.buyer().purchase(sale)).toMatchObject({ status: 'SUCCESS' });
    await back.cleanAudit(sale);
  });

  it.each(['catalog', 'gateway'])('go on answering through a flood on a %s', async (role) => {
    const sale = await back.createSale();
    const page = `/seckill/sales/${sale.id}`;
    await expect.poll(async () => (await front.get(page)).status).toBe(200);
    const bearer = mintJwt('flooder');
    const request = role === 'catalog' ? { path: page } : { path: '/seckill/token', bearer, body: { saleId: sale.id } };
    let rounds = 0;
    const flood = () => pipeline(running[role][0].url, FLOOD_ROUND, () => request).then(() => rounds++);

    // The flood ends only after the others have answered.
    await meanwhile(2, flood, async () => {
      await expect.poll(() => rounds).toBeGreaterThan(0);
      const buyer = running.gateway[1].api.buyer();
      const socket = await logIn(nginx.url, buyer.jwt, sale);
      const order = await buyer.order(sale);
      await expect.poll(socket.results).toMatchObject([{ order }]);
      expect(bodyOf(await back.admin('POST', `/admin/sales/${sale.id}/pause`)).state).toBe('PAUSED');
      bodyOf(await front.get(page));
    });
  });

  it('lose and duplicate nothing in a rolling restart of three gateways', async () => {
    // With a limit of one, the limit would hide a duplicate.
    const sale = await back.createSale({ stock: 1_000_000, limitPerBuyer: 5 });
    for (const { api } of running.gateway) await expect.poll(() => api.buyer().token(sale)).toBeDefined();
    const outcomes = [];
    const buy = async () => {
      const client = createClient({ url: nginx.url, jwt: mintJwt(uniqueId('buyer')) });
      outcomes.push(await client.buy({ saleId: sale.id, sku: SKU }));
    };
    const moreAreSold = () => expect.poll(() => outcomes.length).toBeGreaterThan(outcomes.length + 2 * BUYERS_AT_ONCE);

    await meanwhile(BUYERS_AT_ONCE, buy, async () => {
      await moreAreSold();
      for (const [index, old] of running.gateway.entries()) {
        expect(await old.stop()).toBe(0);
        await moreAreSold();
        running.gateway[index] = await spawn({ SPILLWAY_ROLES: 'gateway', SPILLWAY_PORT: new URL(old.url).port });
      }
      await moreAreSold();
    });

    expect(tally(outcomes)).toEqual({ SUCCESS: outcomes.length });
    const ids = (orders) => orders.map(({ id }) => id).sort();
    expect(ids(await back.orders(sale))).toEqual(ids(outcomes.map(({ order }) => order)));
    expect(await back.stock(sale)).toMatchObject({ unpaid: outcomes.length });
    await back.cleanAudit(sale);

    await Promise.all(running.gateway.map((gateway) => gateway.kill()));
    const unanswered = await front.buyer().buy(sale, { token: 'any' });
    expectProblem(unanswered, 503, 'busy');
    expect(unanswered.headers['retry-after']).toBe('1');
  });
}

// Under CI a missing nginx fails the suite, like any other server.
describe.runIf(findProgram(nginxProgram) || process.env.CI === 'true')('behind nginx', () => {
  eachSetup('roles apart', suite, { only: ['redis+postgres'], autostart: false, freshStores: true });
});
