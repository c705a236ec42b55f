import { openDatabase } from '../../src/platform/sql/open.ts';
import { contest, type Entrant, type Scenario } from '../harness/compare.ts';
import { microsEach, watchCpu } from '../harness/cpu.ts';
import { MINTED_NOTE, sell, sellOut, tally } from '../harness/selling.ts';
import type { Stage } from '../harness/stage.ts';
import { type BuyerRequest, sendOnce } from '../harness/wrk.ts';

const AT_ONCE = 128;

async function startEngine(stage: Stage) {
  const stores = await stage.createStores('redis-postgres');
  const engine = await stage.serve(stores);
  const database = await openDatabase(engine.database);
  stage.defer(() => database.dialect.close());
  return { shop: await stage.shopOf(engine, stores), database };
}

const ordering: Entrant = {
  id: 'orders',
  async start(stage) {
    const { shop } = await stage.shared(startEngine);
    return { name: 'Orders', measure: (size) => sellOut(shop, size) };
  },
};

const paying: Entrant = {
  id: 'payments',
  against: 'orders',
  target: 0.6,
  async start(stage) {
    const { shop, database } = await stage.shared(startEngine);
    const ordersIn = (saleId: string, status: string) =>
      database.read((db) =>
        db
          .selectFrom('spillway_orders')
          .select('id')
          .where('sale_id', '=', saleId)
          .where('status', '=', status)
          .execute(),
      );
    const payment = ({ id }: { id: string }): BuyerRequest => ({
      method: 'POST',
      path: `/admin/orders/${id}/pay`,
      jwt: shop.adminKey,
      body: { paymentId: `payment-${id}` },
    });
    return {
      name: `Payments, ${AT_ONCE} at once`,
      async measure(size) {
        const saleId = await shop.openSale(size);
        await sell(shop, saleId, size);
        const requests = (await ordersIn(saleId, 'UNPAID')).map(payment);
        const usedCpu = watchCpu(shop.programs);
        const { answers, seconds, cpuMs } = await sendOnce(shop.url, requests, AT_ONCE);
        const cpu = microsEach({ ...usedCpu(), wrk: cpuMs }, requests.length);

        const { accepted, busy, shed } = tally(answers, requests.length, ['200 PAID']);
        await shop.audit(saleId);
        const paid = (await ordersIn(saleId, 'PAID')).length;
        if (paid < accepted || paid > accepted + busy) throw new Error(`${paid} paid orders for ${accepted} payments`);
        return { perSecond: accepted / seconds, shed, cpu };
      },
    };
  },
};

export const payments: Scenario = {
  title: 'Payments against orders, on one hot item, on Redis and PostgreSQL',
  unit: 'requests/s',
  size: 24_000,
  notes: [MINTED_NOTE, 'Each payment is one call to `POST /admin/orders/:id/pay`, which answers after its commit.'],
  ...contest([ordering, paying]),
};
