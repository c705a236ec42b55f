import { fastify } from 'fastify';
import Type from 'typebox';
import { expect, it, onTestFinished } from 'vitest';
import { useValidation } from '../../src/http/validation.ts';
import { ADMIN_KEY, bodyOf, expectProblem, item, type Json, SKU, saleDefinition } from '../support/api.ts';
import { defineOf } from '../support/model.ts';
import { checkoutOf } from '../support/orders.ts';
import { eachSetup } from '../support/setups.ts';

/** Every object that a schema describes, at any depth. */
function objectsIn(schema: Json, named: Json): Json[] {
  if (schema.$ref) return objectsIn(named[schema.$ref.split('/').pop()], named);
  const inner = [...Object.values(schema.properties ?? {}), schema.items ?? [], schema.oneOf ?? []].flat();
  return [...(schema.properties ? [schema] : []), ...inner.flatMap((each) => objectsIn(each, named))];
}

eachSetup(
  'input that would be ignored',
  ({ start }) => {
    it('is refused on every route', { tags: 'slow' }, async () => {
      const { api } = await start();
      const { paths, components } = bodyOf(await api.get('/openapi.json'));
      const walked = [];
      for (const [route, methods] of Object.entries<Json>(paths)) {
        if (!/^\/(admin|seckill)/.test(route)) continue;
        const path = route.replace(/\{\w+\}/g, 'none');
        const bearer = route.startsWith('/admin') ? ADMIN_KEY : api.buyer().jwt;
        for (const [verb, { requestBody }] of Object.entries<Json>(methods)) {
          const method = verb.toUpperCase();
          const name = `${method} ${route}`;
          walked.push(name);
          if (bearer === ADMIN_KEY) {
            const { body } = await api.call(method, `${path}?colour=red`, { bearer });
            expect(body, name).toMatchObject({ status: 400, field: 'colour' });
          }
          const { body } = await api.call(method, path, { bearer, body: { colour: 'red' } });
          expect(body, name).toMatchObject({ status: 400, code: 'invalid_request' });
          const schema = requestBody?.content['application/json'].schema;
          const objects = schema ? objectsIn(schema, components.schemas) : [];
          if (schema) for (const each of objects) expect(each.additionalProperties, name).toBe(false);
          else expect(body.field, name).toBe(method === 'GET' ? 'body' : 'colour');
        }
      }
      expect(walked).toEqual(expect.arrayContaining(['GET /admin/sales', 'POST /seckill', 'DELETE /seckill/line']));
    });

    it('changes nothing, while an empty body and a campaign link do no harm', async () => {
      const { api } = await start();
      const shop = checkoutOf(api);
      const sale = await api.createSale({ limitPerBuyer: 3 });
      const ann = api.buyer();
      const order = await ann.order(sale, { quantity: 3 });
      const post = (action, raw) => api.call('POST', `/admin/orders/${order.id}/${action}`, { bearer: ADMIN_KEY, raw });
      for (const [reply, field] of [
        [await shop.post(order, 'cancel', { quantity: 1 }), 'quantity'],
        [await shop.post(order, 'cancel?quantity=1'), 'quantity'],
        [await ann.send('POST', `/seckill/orders/${order.id}/cancel`, { quantity: 1 }), 'quantity'],
        [await post('cancel', '1'), 'body'],
        [await post('cancel', '[1]'), 'body'],
        [await post('pay', '{"paymentId": "a", "p\\u0061ymentId" : "b"}'), 'paymentId'],
        [
          await api.admin('PUT', `/admin/sales/${sale.id}`, sale.definition, { 'if-none-match': '"1"' }),
          'If-None-Match',
        ],
      ]) {
        expectProblem(reply, 400, 'invalid_request', { field });
      }
      expect(await shop.read(order)).toMatchObject({ status: 'UNPAID', version: 1 });
      for (const raw of ['{}', 'null', '[]', '']) expect(bodyOf(await post('cancel', raw)).status).toBe('CANCELLED');
      bodyOf(await api.get(`/seckill/sales/${sale.id}?utm_source=mail`));
      await api.updateSale(sale, { title: '"title": {"title": \\', items: [item(SKU), item('title')] });
    });

    it('is refused in a new sale, but a stored sale that has it sells, and can be edited, paused and ended', async () => {
      const { api, app } = await start();
      const items = [item(SKU, { limitPerBuyer: 4 })];
      for (const [fields, field, advice] of [
        [{ currency: 'YEN' }, 'currency', 'JPY'],
        [{ currency: 'UDS' }, 'currency', 'USD'],
        [{ currency: 'ZZZ' }, 'currency', 'ISO 4217'],
        [{ items }, 'items[0].limitPerBuyer', '1 by default'],
        [{ items, limitPerBuyer: 3 }, 'items[0].limitPerBuyer', 'is 3'],
        [{ eligibility: { claim: 'club', oneOf: [1, 2 ** 60] } }, 'eligibility.oneOf[1]', 'text'],
      ]) {
        const reply = await api.admin('PUT', '/admin/sales/new', saleDefinition(fields));
        expectProblem(reply, 400, 'invalid_request', { field, detail: expect.stringContaining(advice) });
      }
      await api.createSale({ currency: 'CLF', items, limitPerBuyer: 4 });

      const sale = { id: 'stored', definition: saleDefinition({ currency: 'YEN', items }) };
      const terms = { currency: 'YEN', startsAt: Date.parse(sale.definition.startsAt) };
      await app.parts.committer.submit(sale.id, defineOf(sale.id, terms, items));
      expect(await api.buyer().order(sale)).toMatchObject({ currency: 'YEN' });
      await api.updateSale(sale, { items: [{ ...items[0], stock: 20 }] });
      for (const action of ['pause', 'resume', 'end']) bodyOf(await api.admin('POST', `/admin/sales/stored/${action}`));
    });
  },
  { autostart: false },
);

it('is refused by a route that does not ask for that', async () => {
  const http = fastify();
  onTestFinished(() => http.close());
  useValidation(http);
  const body = Type.Object({ lines: Type.Array(Type.Object({ sku: Type.String() })) });
  http.post('/admin/new', { schema: { body } }, () => 'done');
  const answer = async (url, line) => (await http.inject({ method: 'POST', url, body: { lines: [line] } })).body;
  expect(await answer('/admin/new', { sku: 'a' })).toBe('done');
  expect(await answer('/admin/new', { sku: 'a', size: 9 })).toContain('lines[0].size is not a known field');
  expect(await answer('/admin/new?size=9', { sku: 'a' })).toContain('size is not a known query parameter');
});
