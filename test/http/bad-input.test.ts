import { createSigner } from 'fast-jwt';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  ADMIN_KEY,
  bodyOf,
  expectProblem,
  item,
  JWT_SECRET,
  mintJwt,
  type Sale,
  SKU,
  saleDefinition,
  uniqueId,
} from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

const KIB = 1024;
const BAD_IDS = ['', 'a\u0000b', 'a\nb', 'a\u007f', 'a\u0085', 'a\ud800', '\udc00a', 7.5, null];
const LONG_IDS = ['x'.repeat(256), '灯'.repeat(86)];

/** Rows of a test's name, the field that is at fault, and its value. */
const wrong = (field, values) =>
  values.map((value) => [`${field} = ${JSON.stringify(value)?.slice(0, 40) ?? 'missing'}`, field, value]);

function expectInvalid(reply, field) {
  expectProblem(reply, 400, 'invalid_request', { field, detail: expect.stringContaining(field) });
}

eachSetup('bad input', ({ api }) => {
  describe('in a purchase', () => {
    const ann = api.buyer();
    let sale: Sale;
    let valid: object;
    beforeAll(async () => {
      sale = await api.createSale({ limitPerBuyer: 10 });
      valid = { saleId: sale.id, sku: SKU, token: (await ann.token(sale)).token };
    });

    async function expectNothingTaken() {
      expect(await api.audit(sale)).toMatchObject({ ok: true, pending: 0 });
      expect(await api.stock(sale)).toMatchObject({ available: 10 });
    }

    it.each([
      ...wrong('quantity', [0, -1, 1.5, 10_001, 1e21, '2', null, true, [1]]),
      ...wrong('sku', [undefined, ...BAD_IDS, ...LONG_IDS]),
      ...wrong('saleId', [undefined, '', 'UPPER', '-a', 'a{b}', 'a'.repeat(65), 7]),
      ...wrong('token', [undefined, 7, null]),
      ...wrong('retry', ['true', 1]),
      ...wrong('channel', [7, 'a\u0000b', 'a\ud800', 'x'.repeat(1000)]),
      ...wrong('buyerId', ['bob']),
    ])('refuses %s', async (_, field, value) => {
      expectInvalid(await ann.send('POST', '/seckill', { ...valid, [field]: value }), field);
      await expectNothingTaken();
    });

    it.each(['', '{"saleId":', 'null', '[]', '"text"', '{"__proto__":{"quantity":2}}'])(
      'refuses the body %j',
      async (raw) => {
        const reply = await api.call('POST', '/seckill', { bearer: ann.jwt, raw });
        expectProblem(reply, 400, 'invalid_request');
      },
    );

    it.each([
      ['a stray byte', [0xff]],
      ['a character cut short', [0xf0, 0x9f, 0x8f]],
    ])('refuses a body that is not UTF-8: %s', async (_, bytes) => {
      const [before, after] = JSON.stringify({ ...valid, sku: '@' }).split('@');
      const raw = Buffer.concat([Buffer.from(before), Buffer.from(bytes), Buffer.from(after)]);
      expectProblem(await api.call('POST', '/seckill', { bearer: ann.jwt, raw }), 400, 'invalid_request');
    });

    it.each(['text/plain', 'application/x-www-form-urlencoded'])('refuses %s', async (type) => {
      const reply = await ann.send('POST', '/seckill', valid, { 'content-type': type });
      expectProblem(reply, 415, 'invalid_request');
      await expectNothingTaken();
    });

    it('takes a body of 16 KiB and not a byte more', async () => {
      const send = (path, body, bytes) =>
        api.call('POST', path, { bearer: ann.jwt, raw: JSON.stringify(body).padEnd(bytes) });
      expect((await send('/seckill/token', { saleId: sale.id }, 16 * KIB)).status).toBe(200);
      expectProblem(await send('/seckill', valid, 16 * KIB + 1), 413, 'invalid_request');
      await expectNothingTaken();
    });

    const claims = { sub: ann.id, exp: Math.floor(Date.now() / 1000) + 3600 };
    it.each([
      ['no JWT', undefined],
      ['a JWT that is not one', 'not.a.jwt'],
      ['an unsigned JWT', createSigner({ algorithm: 'none' })(claims)],
      ['a JWT signed with another secret', createSigner({ key: `other-${JWT_SECRET}` })(claims)],
      ['a JWT for something else', createSigner({ key: JWT_SECRET })({ ...claims, aud: 'password-reset' })],
      ['an expired JWT', mintJwt(ann.id, { exp: claims.exp - 7200 })],
      ['a JWT that never expires', createSigner({ key: JWT_SECRET })({ sub: ann.id })],
      ['a JWT that is not valid yet', mintJwt(ann.id, { nbf: claims.exp - 60 })],
      ['the admin key', ADMIN_KEY],
      ...wrong('sub', [undefined, ...BAD_IDS, ...LONG_IDS]).map(([name, , sub]) => [
        `a JWT with ${name}`,
        mintJwt(sub),
      ]),
    ])('refuses %s', async (_, bearer) => {
      const replies = await Promise.all([
        api.call('POST', '/seckill', { bearer, body: valid }),
        api.call('POST', '/seckill/token', { bearer, body: { saleId: sale.id } }),
        api.call('GET', `/seckill/orders?saleId=${sale.id}`, { bearer }),
        api.call('GET', `/seckill/result/poll?saleId=a&requestId=${'0'.repeat(32)}`, { bearer }),
      ]);
      for (const reply of replies) expectProblem(reply, 401, 'unauthenticated');
      await expectNothingTaken();
    });

    it.each([
      ['/seckill/orders?saleId=UPPER', 'saleId'],
      ['/seckill/orders?saleId=a&saleId=b', 'saleId'],
      ['/seckill/result/poll?saleId=a', 'requestId'],
      ['/seckill/result/poll?saleId=a&requestId=xyz', 'requestId'],
    ])('refuses GET %s', async (path, field) => {
      expectInvalid(await ann.send('GET', path), field);
    });
  });

  describe('in a sale', () => {
    const put = (id, body) => api.admin('PUT', `/admin/sales/${id}`, body);
    const items = (count) => Array.from({ length: count }, (_, index) => item(`sku-${index}`));

    async function expectRefused(fields, field) {
      const id = uniqueId('sale');
      expectInvalid(await put(id, { ...saleDefinition(), ...fields }), field);
      expectProblem(await api.admin('GET', `/admin/sales/${id}`), 404, 'unknown_sale');
    }

    it.each([
      ...wrong('limitPerUser', [2]),
      ...wrong('title', [undefined, '', 7, 'a\u0000b', 'a\ud800']),
      ...wrong('startsAt', [undefined, '2020-02-06T20:00:00', '2020-02-06', 'soon', 1_600_000_000]),
      ...wrong('startsAt', ['2020-02-30T00:00:00Z', '2021-02-29T00:00:00Z', '2020-13-01T00:00:00Z']),
      ...wrong('startsAt', ['2020-01-01T25:00:00Z', '2020-01-01T00:00:00+25:00']),
      ...wrong('endsAt', [undefined, '2099-02-06T20:00:00', '2020-01-01T00:00:00Z']),
      ...wrong('currency', [undefined, '', 'yuan', 156]),
      ...wrong('items', [undefined, [], {}, items(5001)]),
      ...wrong('limitPerBuyer', [0, -1, 1.5, '2', 1e21]),
      ...wrong('lapsesPerBuyer', [-1, 1.5, 1e21]),
      ...wrong('paymentWindowSeconds', [0, 1.5, 1e21]),
      ...wrong('paymentGraceSeconds', [-1, 1e21]),
      ...wrong('visibility', ['secret']),
      ...wrong('checkoutUrl', ['javascript:alert(1)', 'ftp://shop.example', '/pay', 'https://']),
    ])('refuses %s', (_, field, value) => expectRefused({ [field]: value }, field));

    it.each([
      ...wrong('sku', [undefined, ...BAD_IDS, ...LONG_IDS]),
      ...wrong('stock', [undefined, -1, 1.5, 1e9 + 1, '2', null]),
      ...wrong('price', [undefined, -1, 99.5, 1e11 + 1, '2', null]),
      ...wrong('limitPerBuyer', [0, 1.5]),
      ...wrong('title', ['a\u0000b']),
      ...wrong('colour', ['red']),
    ])('refuses an item with %s', (_, field, value) =>
      expectRefused({ items: [item('x'), item('y', { [field]: value })] }, `items[1].${field}`),
    );

    it('refuses the same SKU twice', () => expectRefused({ items: [item('x'), item('y'), item('x')] }, 'items[2].sku'));

    it('refuses a sale that ends at the instant it starts', () =>
      expectRefused({ startsAt: '2099-01-01T00:00:00Z', endsAt: '2099-01-01T08:00:00+08:00' }, 'endsAt'));

    it.each(['UPPER', '-a', 'a%20b', 'a'.repeat(65)])('refuses the sale id %s', async (id) => {
      expectInvalid(await put(id, saleDefinition()), 'id');
    });

    it('refuses a sale id that is too long to be routed', async () => {
      expectProblem(await put('a'.repeat(1_000), saleDefinition()), 414, 'invalid_request');
    });

    it('leaves a sale as it was after a bad update', async () => {
      const sale = await api.createSale();
      const update = { ...sale.definition, title: 'Changed', items: [item(SKU, { stock: -1 })] };
      expectInvalid(await put(sale.id, update), 'items[0].stock');
      expect(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`))).toMatchObject({
        title: 'Lantern drop',
        items: [{ stock: 10 }],
      });
    });

    it('sells from a sale that is at every limit', async () => {
      const sale = await api.createSale({
        startsAt: '2020-02-29T00:00:00Z',
        limitPerBuyer: 10_000,
        paymentGraceSeconds: 0,
        items: [...items(4999), item(SKU, { stock: 1e9, price: 1e11 })],
      });
      expect(await api.buyer().order(sale, { quantity: 10_000 })).toMatchObject({ amount: 1e15 });
      await api.cleanAudit(sale);
    });

    it('takes a body of 4 MiB and not a byte more', async () => {
      const send = (bytes) =>
        api.call('PUT', `/admin/sales/${uniqueId('sale')}`, {
          bearer: ADMIN_KEY,
          raw: JSON.stringify(saleDefinition()).padEnd(bytes),
        });
      expect((await send(4 * KIB * KIB)).status).toBe(201);
      expectProblem(await send(4 * KIB * KIB + 1), 413, 'invalid_request');
    });
  });

  describe('in other admin calls', () => {
    it.each([...wrong('limit', [0, 1001, 1.5, 'ten', 'Infinity']), ...wrong('cursor', ['nonsense', '%00'])])(
      'refuses to list orders with %s',
      async (_, field, value) => {
        const sale = await api.createSale();
        const path = `/admin/sales/${sale.id}/orders?${field}=${value}`;
        expectInvalid(await api.admin('GET', path), field);
      },
    );

    it.each([...wrong('paused', ['true', 1, null]), ...wrong('pasued', [true])])(
      'refuses the setting %s',
      async (_, field, value) => {
        const before = bodyOf(await api.admin('GET', '/admin/settings'));
        expectInvalid(await api.admin('PATCH', '/admin/settings', { [field]: value }), field);
        expect(bodyOf(await api.admin('GET', '/admin/settings'))).toEqual(before);
      },
    );
  });
});
