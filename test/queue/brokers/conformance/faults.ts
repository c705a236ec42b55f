// No scheduler runs while these faults do: every order must come through the queue, and none by compensation.
import { expect, it, onTestFinished } from 'vitest';
import type { Deployment } from '../../../support/setups.ts';
import { admit, expectOrders, latch, patiently, type QueueServer, readJson, startGateway } from './support.ts';

const WORKER = { SPILLWAY_ROLES: 'worker', SPILLWAY_LOG_LEVEL: 'info' };

export function faultTests(deployment: Deployment, server: () => QueueServer) {
  /** Sales in most of the shards, and a way to sell in them all. */
  async function openSales(api) {
    const sales = await Promise.all(Array.from({ length: 16 }, () => api.createSale({ stock: 1_000 })));
    const admitted = sales.map((): string[] => []);
    return {
      sales,
      admitted,
      sell: (each: number) =>
        Promise.all(sales.map(async (sale, index) => admitted[index].push(...(await admit(api, sale, each))))),
      async expectAllOrders() {
        for (const [index, sale] of sales.entries()) await expectOrders(api, sale, admitted[index]);
      },
      async expectExactStock() {
        for (const [index, sale] of sales.entries()) {
          expect(await api.stock(sale)).toMatchObject({ unpaid: admitted[index].length });
          await api.cleanAudit(sale);
        }
      },
    };
  }

  it('loses and duplicates nothing when workers join, leave and are killed in mid-sale', async () => {
    const { api, work, drained } = await startGateway(deployment);
    const { sell, expectAllOrders, expectExactStock } = await openSales(api);
    let inFlight = 0;
    const held = latch();
    const leaving = work(async () => {
      inFlight++;
      await held.opened;
      throw new Error('left undone');
    });
    let doomed: Awaited<ReturnType<Deployment['spawn']>>;
    try {
      await sell(3);
      await patiently(() => expect(inFlight).toBeGreaterThan(0));
      [doomed] = await Promise.all([deployment.spawn(WORKER), sell(3)]);
    } finally {
      held.open();
      await leaving.stop();
    }
    await expectAllOrders();

    await sell(3);
    await Promise.all([sell(3), doomed.kill()]);
    await deployment.start({ SPILLWAY_ROLES: 'worker' });
    await sell(3);
    await expectAllOrders();
    await drained();
    await expectExactStock();
  });

  it('loses and duplicates nothing when the broker is killed and restarted in mid-sale', async () => {
    const { api, redis, keysOf, work, drained } = await startGateway(deployment);
    await api.admin('PATCH', '/admin/settings', { maxBacklogSeconds: 600 });
    const { sales, admitted, sell, expectAllOrders, expectExactStock } = await openSales(api);
    let handled = 0;
    const survivor = work(() => handled++);
    onTestFinished(survivor.stop);
    const quitter = await deployment.spawn(WORKER);
    await sell(3);
    await expectAllOrders();

    await Promise.all([sell(3), sell(1).then(() => server().kill())]);
    const [stranded] = await admit(api, sales[0], 1);
    admitted[0].push(stranded);
    // This one has never seen the broker.
    const [latecomer, exitCode] = await Promise.all([deployment.spawn(WORKER), quitter.stop()]);
    expect(exitCode).toBe(0);
    const { stream } = keysOf(sales[0]);
    // A second delivery shows that a relay has had the message, and has not acknowledged it.
    await patiently(async () => {
      const [[lastId]] = await redis.xrevrange(stream, '+', '-', 'COUNT', 1);
      const [[, , , deliveries]] = (await redis.xpending(stream, 'workers', lastId, lastId, 1)) as unknown[][];
      expect(deliveries).toBeGreaterThan(1);
    });
    expect(JSON.stringify(await redis.xrange(stream, '-', '+'))).toContain(stranded);

    const handledBefore = handled;
    await Promise.all([server().restart(), sell(3)]);
    await patiently(async () => {
      await sell(1);
      await expectAllOrders();
      expect(handled).toBeGreaterThan(handledBefore);
    });
    // Left alone, it shows that it has found the broker by itself.
    await survivor.stop();
    await sell(1);
    await expectAllOrders();
    await drained();
    await expectExactStock();
    expect(await latecomer.stop()).toBe(0);

    await deployment.start({ SPILLWAY_ROLES: 'scheduler' });
    await patiently(async () => {
      const events = (await readJson(server(), 'results')).flatMap((record) => record.events);
      expect(events.map(({ requestId }) => requestId)).toEqual(expect.arrayContaining(admitted.flat()));
    });
  });
}
