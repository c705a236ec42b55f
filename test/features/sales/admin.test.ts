import { expect, it } from 'vitest';
import {
  ADMIN_KEY,
  bodyOf,
  expectProblem,
  item,
  mintJwt,
  SKU,
  saleDefinition,
  tally,
  uniqueId,
} from '../../support/api.ts';
import { eachSetup } from '../../support/setups.ts';

eachSetup('the admin API', ({ api }) => {
  const read = (sale) => api.admin('GET', `/admin/sales/${sale.id}`);
  const put = (sale, fields, headers?) =>
    api.admin('PUT', `/admin/sales/${sale.id}`, { ...sale.definition, ...fields }, headers);

  it('creates a sale with its defaults filled in', async () => {
    const id = uniqueId('sale');
    const created = bodyOf(await api.admin('PUT', `/admin/sales/${id}`, saleDefinition()), 201);
    const expected = {
      id,
      state: 'OPEN',
      limitPerBuyer: 1,
      lapsesPerBuyer: 3,
      paymentWindowSeconds: 900,
      paymentGraceSeconds: 60,
      visibility: 'unlisted',
      items: [{ sku: SKU, stock: 10, available: 10, unpaid: 0, paid: 0, writtenOff: 0 }],
    };
    expect(created).toMatchObject(expected);
    expect(bodyOf(await read({ id }))).toMatchObject(expected);
  });

  it('creates a sale once when the same PUT arrives several times at once', async () => {
    const sale = { id: uniqueId('sale'), definition: saleDefinition() };
    const replies = await Promise.all(Array.from({ length: 5 }, () => put(sale, {})));
    expect(tally(replies)).toEqual({ 201: 1, 200: 4 });
    expect(await api.stock(sale)).toMatchObject({ stock: 10, available: 10 });
  });

  it('lists sales of every visibility', async () => {
    const draft = await api.createSale({ visibility: 'draft' });
    const listed = await api.createSale({ visibility: 'public' });
    const { sales } = bodyOf(await api.admin('GET', '/admin/sales'));
    expect(sales.map(({ id }) => id)).toEqual(expect.arrayContaining([draft.id, listed.id]));
  });

  it('does not refill the stock when the same definition is put again', async () => {
    const sale = await api.createSale({ stock: 1 });
    await api.buyer().order(sale);
    bodyOf(await put(sale, {}));
    expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
    await api.cleanAudit(sale);
  });

  it('sells exactly three more when two of two are sold and the stock becomes five', async () => {
    const sale = await api.createSale({ stock: 2 });
    const rush = () => Promise.all(Array.from({ length: 8 }, () => api.buyer().purchase(sale)));
    expect(tally(await rush())).toEqual({ SUCCESS: 2, sold_out: 6 });
    await api.updateSale(sale, { items: [item(SKU, { stock: 5 })] });
    expect(tally(await rush())).toEqual({ SUCCESS: 3, sold_out: 5 });
    await api.cleanAudit(sale);
  });

  it('sells an item added to an open sale', async () => {
    const sale = await api.createSale();
    await api.buyer().order(sale);
    await api.updateSale(sale, { items: [item('kite', { price: 100 }), item(SKU)] });

    expect(await api.buyer().order(sale, { sku: 'kite' })).toMatchObject({ sku: 'kite', unitPrice: 100 });
    expect(await api.stock(sale)).toMatchObject({ available: 9, unpaid: 1 });
    await api.cleanAudit(sale);
  });

  it('pauses one sale, keeps it paused through an edit, and resumes it', async () => {
    const [sale, other] = await Promise.all([api.createSale(), api.createSale()]);
    const flip = async (action) => bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/${action}`));
    const ann = api.buyer();

    expect(await flip('pause')).toMatchObject({ state: 'PAUSED' });
    await api.updateSale(sale, { title: 'Changed' });
    expectProblem(await ann.buy(sale), 409, 'paused');
    await ann.order(other);

    expect(await flip('resume')).toMatchObject({ state: 'OPEN' });
    await ann.order(sale);
  });

  it('lowers the stock to what is held, and no further', async () => {
    const sale = await api.createSale({ limitPerBuyer: 3 });
    await api.buyer().order(sale, { quantity: 3 });

    const tooLow = { title: 'Changed', items: [item(SKU, { stock: 2 })] };
    expectProblem(await put(sale, tooLow), 409, 'stock_below_held');
    expect(bodyOf(await read(sale))).toMatchObject({
      title: 'Lantern drop',
      items: [{ stock: 10, available: 7 }],
    });

    await api.updateSale(sale, { items: [item(SKU, { stock: 3 })] });
    expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
    await api.cleanAudit(sale);
  });

  it('removes an item only while no order holds it', async () => {
    const sale = await api.createSale({ items: [item('x'), item('y')] });
    await api.buyer().order(sale, { sku: 'x' });

    expectProblem(await put(sale, { items: [item('y')] }), 409, 'edit_refused', { field: 'items' });
    await api.updateSale(sale, { items: [item('x')] });
    expectProblem(await api.buyer().buy(sale, { sku: 'y' }), 404, 'unknown_item');
    await api.cleanAudit(sale);
  });

  it('lets one of two operators win when both edit from the same ETag', async () => {
    const sale = await api.createSale();
    const ifMatch = { 'if-match': (await read(sale)).headers.etag };
    const replies = await Promise.all(['A', 'B'].map((title) => put(sale, { title }, ifMatch)));

    expect(tally(replies)).toEqual({ 200: 1, 412: 1 });
    const winner = replies.find(({ status }) => status === 200);
    const current = await read(sale);
    expect(current.body.title).toBe(winner?.body.title);
    expect(current.headers.etag).toBe(winner?.headers.etag);
  });

  it('keeps an ETag valid while buyers buy', async () => {
    const sale = await api.createSale();
    const { etag } = (await read(sale)).headers;
    await api.buyer().order(sale);
    expect((await put(sale, { title: 'Changed' }, { 'if-match': etag })).status).toBe(200);
  });

  it('does not create a sale under If-Match', async () => {
    const { etag } = (await read(await api.createSale())).headers;
    const missing = { id: uniqueId('sale'), definition: saleDefinition() };
    expect((await put(missing, {}, { 'if-match': etag })).status).toBe(412);
    expectProblem(await read(missing), 404, 'unknown_sale');
  });

  it('only creates under If-None-Match: *', async () => {
    const sale = { id: uniqueId('sale'), definition: saleDefinition() };
    const createOnly = { 'if-none-match': '*' };
    expect((await put(sale, {}, createOnly)).status).toBe(201);
    expectProblem(await put(sale, { title: 'Changed' }, createOnly), 412, 'precondition_failed');
  });

  it.each([
    [3, [3, 3, 1]],
    [7, [7]],
  ])('pages through seven orders, %i at a time', async (limit, sizes) => {
    const sale = await api.createSale();
    const made = await Promise.all(Array.from({ length: 7 }, () => api.buyer().order(sale)));
    await api.buyer().order(await api.createSale());

    const path = `/admin/sales/${sale.id}/orders?limit=${limit}`;
    const pages = [bodyOf(await api.admin('GET', path))];
    while (pages.at(-1).next && pages.length < 10) {
      const cursor = encodeURIComponent(pages.at(-1).next);
      pages.push(bodyOf(await api.admin('GET', `${path}&cursor=${cursor}`)));
    }

    expect(pages.map(({ orders }) => orders.length)).toEqual(sizes);
    expect(pages.flatMap(({ orders }) => orders)).toEqual(expect.arrayContaining(made));
  });

  it('shows an order as its buyer sees it', async () => {
    const order = await api.buyer().order(await api.createSale());
    expect(bodyOf(await api.admin('GET', `/admin/orders/${order.id}`))).toMatchObject(order);
  });

  it('finds nothing wrong in audits taken during a rush', async () => {
    const sale = await api.createSale({ stock: 150 });
    let rushing = true;
    const rush = Promise.all(Array.from({ length: 200 }, () => api.buyer().purchase(sale))).finally(() => {
      rushing = false;
    });
    do {
      expect(await api.audit(sale)).toMatchObject({ ok: true, findings: [] });
    } while (rushing);

    expect(tally(await rush)).toEqual({ SUCCESS: 150, sold_out: 50 });
    await api.cleanAudit(sale);
  });

  it('answers 404 for a sale or an order that does not exist', async () => {
    for (const part of ['', '/orders', '/audit']) {
      expectProblem(await api.admin('GET', `/admin/sales/nothing${part}`), 404, 'unknown_sale');
    }
    expectProblem(await api.admin('GET', `/admin/orders/${'0'.repeat(32)}`), 404, 'unknown_order');
  });

  it.each([
    ['no key', undefined],
    ['a wrong key', `${ADMIN_KEY.slice(0, -1)}x`],
    ['the start of the key', ADMIN_KEY.slice(0, -1)],
    ["a buyer's JWT", mintJwt('ann')],
  ])('refuses %s on every admin route', async (_, bearer) => {
    const { paths } = bodyOf(await api.get('/openapi.json'));
    const routes = Object.keys(paths).filter((path) => path.startsWith('/admin'));
    expect(routes.length).toBeGreaterThan(0);

    for (const route of routes) {
      for (const method of Object.keys(paths[route])) {
        const path = route.replaceAll(/\{\w+\}/g, '0'.repeat(32));
        const body = method === 'get' ? undefined : saleDefinition();
        const reply = await api.call(method.toUpperCase(), path, { bearer, body });
        expectProblem(reply, 401, 'unauthenticated');
      }
    }
  });
});
