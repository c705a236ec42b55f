import { request } from 'undici';
import { expect, it, vi } from 'vitest';
import { MAX_EXPORTS } from '../../../src/features/reports/routes.ts';
import { commitBatch } from '../../../src/ledger/commit/commit-batch.ts';
import { BusyError } from '../../../src/platform/errors.ts';
import { decide } from '../../../src/sale/decide.ts';
import { ADMIN_KEY, bodyOf, eventually, expectProblem, item, SKU } from '../../support/api.ts';
import { buyOf } from '../../support/model.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

const pathOf = (sale, query = '') => `/admin/sales/${sale.id}/orders.csv${query}`;
const open = ({ url }, sale, query?) =>
  request(url + pathOf(sale, query), { headers: { authorization: `Bearer ${ADMIN_KEY}` } });
/** Keeps the byte order mark, which `text()` drops. */
const textOf = async ({ body }) => Buffer.from(await body.arrayBuffer()).toString();
const rowsOf = (text) => text.split('\r\n').slice(1, -1);

/** A sale for which `buyers` buyers were admitted. Those past the stock are stored as FAILED. */
async function filledSale({ api, app }, stock, buyers = stock) {
  const sale = await api.createSale({ stock });
  const buys = Array.from({ length: buyers }, (_, index) => buyOf(`b${index}`, { sku: SKU }, true));
  await commitBatch(app.parts.database, decide, sale.id, buys);
  return sale;
}

/** Runs `before` ahead of each read of the instance's exports, which are the only reads of its orders here. */
function beforeEachPage({ app }, before) {
  const { database } = app.parts;
  const read = database.read.bind(database);
  vi.spyOn(database, 'read').mockImplementation(async (work) => {
    const value = await read(work);
    if (Array.isArray(value) && value[0]?.buyer_id !== undefined) await before();
    return value;
  });
}

eachSetup(
  'the CSV export',
  ({ start }) => {
    it('keeps formulas and long numbers as text, and Chinese readable', { tags: 'slow' }, async () => {
      const engine = await start();
      const cells = [
        ['=1+1', "'=1+1"],
        ['张伟', '张伟'],
        [' @SUM(A1)', "' @SUM(A1)"],
        ['＝1', "'＝1"],
        ["'a", "''a"],
        ['a,"b"', '"a,""b"""'],
        ['a;=1', '"a;=1"'],
        ['13800138000', '13800138000'],
        ['1234567890123456789', "'1234567890123456789"],
        ['1e5', "'1e5"],
        ['3-4', "'3-4"],
        ['SEPT2', "'SEPT2"],
      ];
      const sale = await engine.api.createSale({ items: [item('007', { stock: 20 })] });
      const starts: string[] = [];
      for (const [buyer, cell] of cells) {
        await engine.api.buyer(buyer).order(sale, { sku: '007' });
        starts.push(`,${sale.id},${cell},'007,UNPAID,`);
      }

      const answer = await open(engine, sale);
      expect(answer.headers['content-type']).toBe('text/csv; charset=utf-8');
      const text = await textOf(answer);
      expect(text).toMatch(/^\uFEFFid,saleId,buyerId,sku,/);
      expect(rowsOf(text)).toEqual(starts.map((cellsOfRow) => expect.stringContaining(cellsOfRow)));
      expect(await textOf(await open(engine, sale, '?verbatim=true'))).toMatch(/^id,.*,=1\+1,007,/s);
    });

    it("gives an order's money", async () => {
      const engine = await start();
      const sale = await engine.api.createSale({ limitPerBuyer: 3 });
      const order = await engine.api.buyer('ann').order(sale, { quantity: 3, channel: '+app' });
      const post = (action, body) => engine.api.admin('POST', `/admin/orders/${order.id}/${action}`, body);
      const [{ receivedAt }] = bodyOf(await post('pay', { paymentId: '-p' })).payments;
      await post('pay', { paymentId: 'again', amount: 5 });
      await post('refund', { refundId: 'r', restock: true, quantity: 1 });
      expect(await textOf(await open(engine, sale))).toContain(
        `,ann,${SKU},PAID,3,1,CNY,9900,29700,9900,5,'+app,${order.createdAt},${order.payBy},'-p,${receivedAt},0,0,\r\n`,
      );
    });

    it('has a heading for an empty sale, and a problem for an unknown one', async () => {
      const engine = await start();
      expect(await textOf(await open(engine, await engine.api.createSale()))).toMatch(
        /^\uFEFFid,.*,paidAt,fees,returnedAmount,lines\r\n$/,
      );
      expectProblem(await engine.api.admin('GET', pathOf({ id: 'none' })), 404, 'unknown_sale');
    });

    it('has each order once over several pages, and no failed request', async () => {
      const engine = await start();
      const answer = await open(engine, await filledSale(engine, 1_100, 1_150));
      expect(answer.headers['spillway-order-count']).toBe('1100');
      const buyers = rowsOf(await textOf(answer)).map((row) => row.split(',')[2]);
      expect(buyers).toEqual(Array.from({ length: 1_100 }, (_, index) => `b${index}`));
    });

    it('breaks the connection when the database fails midway', async () => {
      const engine = await start();
      const sale = await filledSale(engine, 1_001);
      let pages = 0;
      beforeEachPage(engine, () => {
        if (++pages === 2) throw new BusyError('the database is unavailable');
      });
      await expect(open(engine, sale).then(textOf)).rejects.toThrow();
      expect(pages).toBe(2);
    });

    it('bounds the exports that run at once, and stops those whose clients leave', async () => {
      const engine = await start();
      const [sale, empty] = [await filledSale(engine, 2_001), await engine.api.createSale()];
      let pages = 0;
      let release = () => {};
      const held = new Promise<void>((resolve) => {
        release = resolve;
      });
      beforeEachPage(engine, () => {
        pages++;
        return held;
      });
      const closed: Promise<unknown>[] = [];
      const note = (socket) => closed.push(new Promise((resolve) => socket.once('close', resolve)));
      const onRequest = ({ socket }) => note(socket);
      engine.app.http.server.on('request', onRequest);
      const answers = await Promise.all(Array.from({ length: MAX_EXPORTS }, () => open(engine, sale)));
      engine.app.http.server.off('request', onRequest);
      await eventually(() => expect(pages).toBe(MAX_EXPORTS));
      expectProblem(await engine.api.admin('GET', pathOf(empty)), 503, 'busy');

      for (const { body } of answers) body.on('error', () => {}).destroy();
      await Promise.all(closed);
      release();
      await eventually(async () => bodyOf(await engine.api.admin('GET', pathOf(empty))));
      expect(pages).toBe(MAX_EXPORTS);
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);
