import { expect, it } from 'vitest';
import { type Api, bodyOf, eventually, expectProblem, SKU } from '../../support/api.ts';
import { admit, FRONT_ONLY, faultSuite, ownRedis } from '../../support/faults.ts';
import { eachSetup } from '../../support/setups.ts';
import { rowsOf } from '../retention/support.ts';
import { finish, pathOf } from './support.ts';

const exportOf = async (api: Api, buyerId: string) => bodyOf(await api.admin('GET', pathOf(buyerId)));
const erase = (api: Api, buyerId: string) => api.admin('DELETE', pathOf(buyerId));

async function expectRefusal(api: Api, buyerId: string, reason: string) {
  expectProblem(await erase(api, buyerId), 409, 'invalid_state', { detail: expect.stringContaining(reason) });
}

async function pastBuyer(api: Api) {
  const [ann, sale] = [api.buyer(), await api.createSale({ requirePayment: false })];
  await ann.order(sale);
  await finish(api, sale);
  return { ann, sale };
}

faultSuite('an erasure is refused', ({ start }) => {
  it('while a purchase is pending', async () => {
    const { api } = await start(FRONT_ONLY);
    const sale = await api.createSale();
    const { buyer } = await admit(api, sale);
    await expectRefusal(api, buyer.id, `A purchase in sale ${sale.id} is still being processed`);
  });

  it("until the buyer's line is finished", async () => {
    const { api } = await start({ SPILLWAY_ROLES: 'catalog,gateway,admin,worker' });
    const [ann, sale] = [api.buyer(), await api.createSale({ requirePayment: false, waitlist: true, stock: 1 })];
    await api.buyer().order(sale);
    bodyOf(await ann.send('POST', '/seckill/line', { saleId: sale.id, skus: [SKU] }));
    bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));
    await expectRefusal(api, ann.id, `The line or draw of sale ${sale.id} is not finished`);
    expect((await exportOf(api, ann.id)).places).toHaveLength(1);

    await start({ SPILLWAY_ROLES: 'scheduler' });
    await eventually(async () => expect(bodyOf(await erase(api, ann.id)).sales).toEqual([sale.id]));
  });

  it('while Redis is away', async () => {
    const redis = await ownRedis();
    const { api, app } = await start({ SPILLWAY_REDIS_URL: redis.url });
    const { ann } = await pastBuyer(api);
    await redis.stop();
    expectProblem(await erase(api, ann.id), 503, 'busy');
    expect(await exportOf(api, ann.id)).toMatchObject({ orders: [{ buyerId: ann.id }], complete: false });
    expect(await rowsOf(app.parts, 'select * from spillway_erasures')).toEqual([]);
  });
});

eachSetup(
  'an erasure is refused',
  ({ start }) => {
    it('until a quarantine is lifted', async () => {
      const { api, app } = await start();
      const { ann, sale } = await pastBuyer(api);
      // The process has seen a commit that the ledger lacks.
      app.parts.quarantine.note({ saleId: sale.id, number: 99, id: '0123456789abcdef', at: Date.now() });
      await api.admin('POST', `/admin/sales/${sale.id}/pause`);
      await expectRefusal(api, ann.id, 'The ledger is in quarantine');
      expect((await exportOf(api, ann.id)).orders).toHaveLength(1);

      bodyOf(await api.admin('DELETE', '/admin/quarantine'), 204);
      expect(bodyOf(await erase(api, ann.id)).sales).toEqual([sale.id]);
    });
  },
  { only: ['embedded'], autostart: false },
);
