import { expect, it } from 'vitest';
import { deleteSaleRow, removeRows } from '../../../src/features/retention/removal.ts';
import { SALE_ROWS } from '../../../src/features/retention/sale-rows.ts';
import { bodyOf, eventually, expectProblem, item, SKU, secondsFromNow } from '../../support/api.ts';
import { buyOf, defineOf, requestOf } from '../../support/model.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { TABLES } from '../../support/tables.ts';
import { tablesNaming } from '../rehearsal/support.ts';
import { startAdmin } from './support.ts';

it("says of every table what becomes of a sale's rows", () => {
  const tables = TABLES.filter(({ name }) => name !== undefined);
  expect(Object.keys(SALE_ROWS).sort()).toEqual(tables.map(({ name }) => name).sort());
  const wrong = tables.filter(({ name, columns }) => 'sale_id' in columns && SALE_ROWS[name] === 'no rows of a sale');
  expect(wrong).toEqual([]);
});

eachSetup(
  'deleting a sale',
  ({ start, manyInstances }) => {
    it('leaves nothing that reaches the next sale with its id, on any instance', { tags: 'slow' }, async () => {
      const { api, app } = await start();
      const front = manyInstances ? (await start({ SPILLWAY_ROLES: 'catalog,gateway' })).api : api;
      const { committer, tokens, gate } = app.parts;
      const sale = await api.createSale({ room: { opensAt: secondsFromNow(-100), admitPerMinute: 600 } });
      const path = `/admin/sales/${sale.id}`;
      const page = () => front.get(`/seckill/sales/${sale.id}`);
      const ann = front.buyer('ann');
      const send = (to: string, body) => ann.send('POST', `/seckill/${to}`, { saleId: sale.id, ...body });
      const [code] = bodyOf(await api.admin('POST', `${path}/codes`, { count: 1 }), 201).codes;
      const inRoom = bodyOf(await send('room', {})).pass;
      const withCode = bodyOf(await send('code', { code })).pass;
      const { token } = bodyOf(await send('token', { pass: withCode }));
      expectProblem(await ann.buy(sale, { token, sku: 'none' }), 404, 'unknown_item');
      await committer.submit(sale.id, { type: 'abandon', request: requestOf('failed', { sku: SKU }) });
      const queued = buyOf('slow', { sku: SKU, id: tokens.newId(Date.now() - 1_000) }, true);
      const { etag } = (await api.admin('GET', path)).headers;
      bodyOf(await page());

      const replies = await Promise.all([api.admin('DELETE', path), api.admin('DELETE', path)]);
      expect(
        replies
          .map(({ status }) => status)
          .sort()
          .join(),
      ).toMatch(/^204,(204|404)$/);
      expectProblem(await api.admin('DELETE', path), 404, 'unknown_sale');
      expect(await tablesNaming(app.parts, sale.id)).toEqual(['spillway_activity']);
      expect((await gate?.sales()) ?? []).not.toContain(sale.id);
      await eventually(async () => expectProblem(await page(), 404, 'unknown_sale'), 20_000);

      sale.definition.items = [item(SKU, { price: 5 })];
      bodyOf(await api.admin('PUT', path, sale.definition), 201);
      await eventually(async () => expect(bodyOf(await page()).items[0].price).toBe(5));
      expectProblem(await api.admin('PUT', path, sale.definition, { 'if-match': etag }), 412, 'precondition_failed');
      expect(bodyOf(await api.admin('GET', `${path}/funnel`)).arrived).toBe(0);
      expectProblem(await ann.buy(sale, { token }), 403, 'invalid_token');
      expectProblem(await send('room', { pass: inRoom }), 403, 'invalid_pass');
      expectProblem(await send('code', { code }), 403, 'invalid_code');
      expect(await committer.submit(sale.id, queued)).toMatchObject({ status: 'FAILED' });
      await api.updateSale(sale, { room: undefined, items: [item(SKU, { price: 5, codeOnly: true }), item('kite')] });
      await eventually(async () => expect(bodyOf(await page()).items).toHaveLength(2));
      const fresh = bodyOf(await send('token', { pass: withCode })).token;
      expectProblem(await ann.buy(sale, { token: fresh }), 403, 'not_eligible');

      const order = await ann.order(sale, { sku: 'kite' });
      bodyOf(await api.admin('POST', `/admin/orders/${order.id}/cancel`));
      expectProblem(await api.admin('DELETE', path), 409, 'invalid_state');
      await api.cleanAudit(sale);
      expect(bodyOf(await api.admin('GET', '/admin/quarantine')).active).toBe(false);
    });

    it('is finished by whoever comes next, and never touches the next sale', async () => {
      const { api, app } = await startAdmin({ start, manyInstances });
      const { database, committer } = app.parts;
      const [remade, retried] = [await api.createSale(), await api.createSale()];
      // All that an instance has done if it dies after the first commit.
      for (const { id } of [remade, retried]) await database.write((db) => deleteSaleRow(db, database.dialect, id, 1));
      expect(await committer.submit(remade.id, defineOf(remade.id))).toMatchObject({ refused: 'busy' });

      bodyOf(await api.admin('DELETE', `/admin/sales/${retried.id}`), 204);
      expect(await tablesNaming(app.parts, retried.id)).toEqual(['spillway_activity']);
      bodyOf(await api.admin('PUT', `/admin/sales/${remade.id}`, remade.definition), 201);
      await removeRows(database, { sale_id: remade.id, kind: 'delete' });
      expect(await api.stock(remade)).toMatchObject({ available: 10 });
      await api.cleanAudit(remade);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);
