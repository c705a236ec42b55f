import { expect, it } from 'vitest';
import { MAIN_LANE } from '../../../src/features/webhooks/lanes.ts';
import { fillOutbox } from '../../../src/features/webhooks/subscription.ts';
import { readEntries } from '../../../src/journal/read.ts';
import { readSale } from '../../../src/ledger/sales.ts';
import { bodyOf, SKU } from '../../support/api.ts';
import { buyOf } from '../../support/model.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eachSetup } from '../../support/setups.ts';
import { rowsOf, startAdmin } from '../retention/support.ts';
import { finish, pathOf } from './support.ts';

eachSetup(
  "a webhook's outbox",
  ({ start, manyInstances }) => {
    it('gets the pseudonym, even from entries that were read before the erasure', async () => {
      const { api, app } = await startAdmin({ start, manyInstances });
      const { database, committer } = app.parts;
      const shop = await startReceiver();
      await shop.register(api, { events: ['order.created'] });
      const sale = await api.createSale({ requirePayment: false });
      await committer.submit(sale.id, buyOf('ann', { sku: SKU }));
      const entries = await database.read((db) => readEntries(db, sale.id, 1, 10));
      const unread = { sale: await readSale(database, sale.id), entries, skipped: 0 };

      await finish(api, sale);
      const { pseudonym } = bodyOf(await api.admin('DELETE', pathOf('ann')));
      const [{ lease_owner: owner }] = await rowsOf(app.parts, 'select lease_owner from spillway_webhooks');
      const outbox = fillOutbox({ database, owner, inTurn: (write) => write() }, shop.id, MAIN_LANE, () => {});
      await outbox.handle(unread, async () => true);
      const rows = await rowsOf(app.parts, 'select body from spillway_deliveries');
      expect(rows.map(({ body }) => JSON.parse(body).data.buyerId)).toEqual([pseudonym]);
    });
  },
  { only: ['embedded'], autostart: false },
);
