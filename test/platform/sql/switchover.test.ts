import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { bodyOf, eventually, expectProblem } from '../../support/api.ts';
import { startEngine } from '../../support/engine.ts';
import { openSplittingProxy } from '../../support/mysql-proxy.ts';
import { checkoutOf } from '../../support/orders.ts';
import { startProxy } from '../../support/proxy.ts';
import { runOn, startMariadbPair } from '../../support/servers/mariadb-pair.ts';
import { createMysqlDatabase } from '../../support/servers/mysql.ts';
import { describeWith } from '../../support/shared.ts';

describeWith(['mariadb'], 'a MariaDB primary with a replica', () => {
  let pair: Awaited<ReturnType<typeof startMariadbPair>>;
  beforeAll(async () => {
    pair = await startMariadbPair();
  });
  afterAll(() => pair?.stop());

  async function start(url: string, port: number | string) {
    const engine = await startEngine({ SPILLWAY_DATABASE_URL: url.replace(/:\d+\//, `:${port}/`) });
    onTestFinished(engine.stop);
    return engine;
  }

  it('is followed through a switchover, and the old primary answers nothing', async () => {
    const { url } = await createMysqlDatabase(pair.primary.url);
    const address = await startProxy(url);
    const { api } = await start(url, new URL(address.url).port);
    const sale = await api.createSale();
    await api.buyer().order(sale);

    await pair.switchOver();
    onTestFinished(async () => void (await pair.follow()));
    const order = await (await start(url, pair.primary.port)).api.buyer().order(sale);
    const shop = checkoutOf(api);
    expectProblem(await shop.pay(order), 503, 'busy');
    expectProblem(await api.admin('GET', `/admin/orders/${order.id}`), 503, 'busy');
    // The user is root, whom `read_only` does not stop.
    expectProblem(await api.buyer().buy(sale), 503, 'busy');
    await eventually(async () => expectProblem(await api.get('/readyz'), 503, 'busy'));

    address.moveTo(pair.primary.port);
    await eventually(async () => bodyOf(await api.get('/readyz')));
    expect(bodyOf(await shop.pay(order)).status).toBe('PAID');
    await api.buyer().order(sale);
    await api.cleanAudit(sale);
    expect(await runOn(pair.replica, `select count(*) from ${new URL(url).pathname.slice(1)}.spillway_orders`)).toBe(1);
  });

  it("is read on the primary through a proxy that splits reads, and the proxy's own errors are busy", async () => {
    const { url } = await createMysqlDatabase(pair.primary.url);
    const proxy = await openSplittingProxy({ primary: pair.primary.port, replica: pair.replica.port });
    onTestFinished(proxy.close);
    await pair.catchUp();
    const { api, app } = await start(url, proxy.port);
    const sale = await api.createSale();
    await pair.catchUp();
    await runOn(pair.replica, 'stop slave');
    onTestFinished(async () => void (await runOn(pair.replica, 'start slave')));

    const order = await api.buyer().order(sale);
    const { reader } = app.parts.database.dialect;
    expect(await reader.selectFrom('spillway_orders').select('id').execute(), 'a bare SELECT is stale').toEqual([]);
    const shop = checkoutOf(api);
    expect(await shop.read(order)).toMatchObject({ status: 'UNPAID' });
    expect(await api.stock(sale)).toMatchObject({ unpaid: 1 });

    proxy.failWith(9001);
    expectProblem(await shop.pay(order), 503, 'busy');
    expectProblem(await api.buyer().buy(sale), 503, 'busy');
    await eventually(() => expect(app.parts.database.state).toBe('down'));
    proxy.failWith();
    await eventually(async () => expect(bodyOf(await shop.pay(order)).status).toBe('PAID'));
  });
});
