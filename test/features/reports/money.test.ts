import { expect, it } from 'vitest';
import { fromResult } from '../../../src/formats/rows.ts';
import { MIGRATIONS } from '../../../src/platform/sql/migrations/all.ts';
import { migrate } from '../../../src/platform/sql/migrations/migrate.ts';
import { apiAt, bodyOf, expectProblem, item, type Json, SKU, uniqueId } from '../../support/api.ts';
import { eachLedger, emptyLedger } from '../../support/ledgers.ts';
import { newId, requestOf } from '../../support/model.ts';
import { checkoutOf } from '../../support/orders.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { figuresOf } from '../orders/festival.ts';
import { enter } from '../quarantine/support.ts';

const sum = (rows: Json[], types: string[], column = 'amount') =>
  rows.filter(({ type }) => types.includes(type)).reduce((total, row) => total + Number(row[column]), 0);

eachSetup(
  'the books',
  ({ start }) => {
    async function open() {
      const { url, app } = await start();
      const api = apiAt(url);
      const { csv, get, money } = figuresOf(api);
      const books = (query: Json) => csv(`money.csv?${new URLSearchParams({ verbatim: true, ...query })}`);
      return { api, app, get, money, books, shop: checkoutOf(api) };
    }

    it('have a row for each payment and refund, add up to the totals, and are audited', async () => {
      const { api, app, get, money, books, shop } = await open();
      const sale = await api.createSale({ limitPerBuyer: 3, items: [item(SKU, { price: 1000 })] });
      const other = await api.createSale({ currency: 'JPY' });
      const order = await api.buyer().order(sale, { quantity: 3 });
      bodyOf(await shop.pay(order, { paymentId: '=p', amount: 4000 }), 422);
      bodyOf(await shop.pay(order, { paymentId: '=p', amount: 3000 }));
      bodyOf(await shop.pay(order, { paymentId: '=p' }));
      bodyOf(await shop.pay(order, { paymentId: 'twice', amount: 5 }), 409);
      bodyOf(await shop.post(order, 'return-payment', { paymentId: 'twice' }));
      bodyOf(await shop.refund(order, { refundId: 'r', quantity: 1, amount: 950 }));
      bodyOf(await shop.pay(await api.buyer().order(other)));

      const rows = await books({ saleId: sale.id });
      expect(rows.map((row) => [row.type, row.paymentId, row.refundId, row.decimalAmount, row.code])).toEqual([
        ['payment', '=p', '', '40.00', 'amount_mismatch'],
        ['correction', '=p', '', '-10.00', ''],
        ['payment', 'twice', '', '0.05', 'already_paid'],
        ['return', 'twice', '', '-0.05', 'already_paid'],
        ['refund', '=p', 'r', '-9.50', ''],
      ]);
      expect(await money(sale)).toMatchObject({
        received: sum(rows, ['payment', 'correction']),
        refunded: -sum(rows, ['refund']),
        fees: sum(rows, ['refund'], 'fee'),
        rejected: -sum(rows, ['return']),
      });
      expect((await books({ from: rows[0].at })).slice(5)).toMatchObject([{ currency: 'JPY', decimalAmount: '9900' }]);
      expect(await get('money.csv')).toContain(",'=p,");
      for (const query of ['from=2027-02-06', `to=${rows[0].at}&from=${rows[0].at}`]) {
        expectProblem(await api.admin('GET', `/admin/money.csv?${query}`), 400, 'invalid_request');
      }
      expectProblem(await api.admin('GET', '/admin/money.csv?saleId=none'), 404, 'unknown_sale');

      const input = { name: uniqueId('key'), scope: 'read', sales: [other.id] };
      const { key } = bodyOf(await api.admin('POST', '/admin/keys', input), 201);
      const limited = bodyOf(await api.call('GET', '/admin/money.csv', { bearer: key }));
      expect([sale, other].map(({ id }) => limited.includes(id))).toEqual([false, true]);

      await api.cleanAudit(sale);
      await app.parts.database.write((db) => db.deleteFrom('spillway_money').where('kind', '=', 'refund').execute());
      expect((await api.audit(sale)).findings).toMatchObject([{ code: 'money_mismatch' }]);
    });

    it('give each row to one day, also when more than a page has the same time', { tags: 'slow' }, async () => {
      const { api, books } = await open();
      const sale = await api.createSale();
      const midnight = '2020-02-07T00:00:00+08:00';
      const entry = (receivedAt, count) => {
        const payment = (_, index) => ({ paymentId: `p${index}`, amount: 1, applied: false, receivedAt });
        const payments = Array.from({ length: count }, payment);
        return { id: newId(), saleId: sale.id, buyerId: newId(), sku: SKU, quantity: 1, status: 'UNPAID', payments };
      };
      const many = Array.from({ length: 6 }, () => entry(midnight, 200));
      await enter(api, [entry('2020-02-06T15:59:59.999Z', 1), ...many]);
      expect(await books({ from: '2020-02-06T00:00:00+08:00', to: midnight })).toHaveLength(1);
      const rows = await books({ from: midnight, to: '2020-02-08T00:00:00+08:00' });
      expect([rows.length, new Set(rows.map((row) => row.orderId + row.paymentId)).size]).toEqual([1200, 1200]);
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);

eachLedger("the payments and refunds in released orders' timelines", ({ kind }) => {
  it('become rows of the books', async () => {
    const { database } = await emptyLedger(kind);
    await migrate(database, { migrations: MIGRATIONS.slice(0, 1) });
    const steps = [
      { type: 'order.payment_rejected', paymentId: '付款', amount: 7, code: 'amount_mismatch' },
      { type: 'order.extended', payBy: 9 },
      { type: 'order.paid', paymentId: '付款', amount: 1000 },
      { type: 'order.payment_rejected', paymentId: 'twice', amount: 1000, code: 'already_paid' },
      { type: 'order.refunded', refundId: 'r', quantity: 1, amount: 500, restock: true },
    ].map((step, index) => ({ ...step, at: index + 1, actor: 'admin' }));
    const lines = [{ sku: 'x', quantity: 2, unitPrice: 500, refundedQuantity: 1, writtenOff: 0 }];
    const order = { lines, status: 'PAID', version: 6, currency: 'CNY', createdAt: 0, payBy: 9, payments: [] };
    const rows = [{ steps }, { steps: [] }, { status: 'FAILED', code: 'sold_out' }].map((fields, index) => {
      const row = fromResult('sale', index + 1, { ...requestOf('ann'), ...order, ...fields });
      const { amount: _amount, refunded_amount: _refunded, basket: _basket, persons: _persons, ...released } = row;
      return released;
    });
    await database.write((db) => db.insertInto('spillway_orders').values(rows).execute());
    await migrate(database);

    const books = await database.read((db) => db.selectFrom('spillway_money').selectAll().orderBy('id').execute());
    expect(books.map((row) => [row.moved_at, row.kind, row.payment_id, row.refund_id, row.amount])).toEqual([
      [1, 'payment', '付款', null, 7],
      [3, 'correction', '付款', null, 993],
      [4, 'payment', 'twice', null, 1000],
      [5, 'refund', '付款', 'r', -500],
    ]);
  });
});
