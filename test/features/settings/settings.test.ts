import { expect, it } from 'vitest';
import { bodyOf, eventually, expectProblem } from '../../support/api.ts';
import { eachSetup } from '../../support/setups.ts';

eachSetup(
  'live settings',
  ({ start, manyInstances }) => {
    const settings = async (api) => bodyOf(await api.admin('GET', '/admin/settings'));
    const patch = async (api, body) => bodyOf(await api.admin('PATCH', '/admin/settings', body));
    const stateBecomes = (api, sale, state) =>
      eventually(async () => {
        expect(bodyOf(await api.get(`/seckill/sales/${sale.id}`)).state).toBe(state);
      });

    it('pauses and resumes every sale, and still answers winners', async () => {
      const { api } = await start();
      const sale = await api.createSale();
      const [ann, bob] = [api.buyer(), api.buyer()];
      const [spent, unspent] = [await ann.token(sale), await bob.token(sale)];
      const order = await ann.order(sale, { token: spent.token });
      expect(await settings(api)).toMatchObject({ paused: false });

      expect(await patch(api, { paused: true })).toMatchObject({ paused: true });
      expectProblem(await bob.buy(sale, { token: unspent.token }), 409, 'paused');
      expect(await ann.order(sale, { token: spent.token })).toEqual(order);
      await stateBecomes(api, sale, 'PAUSED');

      await patch(api, { paused: false });
      expect(await bob.order(sale, { token: unspent.token })).toMatchObject({ status: 'UNPAID' });
    });

    it('keeps what a patch does not name, across a restart too', async () => {
      const first = await start();
      await patch(first.api, { paused: true });
      expect(await patch(first.api, {})).toMatchObject({ paused: true });
      await first.stop();

      const { api } = await start();
      expect(await settings(api)).toMatchObject({ paused: true });
      await patch(api, { paused: false });
    });

    if (!manyInstances) return;

    it('carries a pause to another instance', { tags: 'slow' }, async () => {
      const [here, there] = [(await start()).api, (await start()).api];
      const sale = await here.createSale();
      await there.buyer().order(sale);

      await patch(here, { paused: true });
      await stateBecomes(there, sale, 'PAUSED');
      expectProblem(await there.buyer().buy(sale), 409, 'paused');

      await patch(here, { paused: false });
      await stateBecomes(there, sale, 'OPEN');
      expect(await there.buyer().purchase(sale)).toMatchObject({ status: 'SUCCESS' });
    });
  },
  { autostart: false, freshStores: true },
);
