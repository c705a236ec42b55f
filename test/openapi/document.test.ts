import { beforeAll, expect, it } from 'vitest';
import { EVENT_TYPES } from '../../src/features/events/schemas.ts';
import { OPERATIONS } from '../../src/http/openapi/operations.ts';
import { PROBLEM_CODES } from '../../src/http/problems.ts';
import { bodyOf, expectProblem, item, type Json, SKU, saleDefinition, uniqueId } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

/** Every object in a JSON value, at any depth. */
const within = (value: Json): Json[] =>
  typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(within)] : [];

eachSetup(
  'the OpenAPI document',
  ({ api }) => {
    let document: Json;
    let calls: Json[];
    const schemaAt = ({ $ref }: Json) => document.components.schemas[$ref.replace('#/components/schemas/', '')];

    beforeAll(async () => {
      document = bodyOf(await api.get('/openapi.json'));
      calls = Object.entries<Json>(document.paths).flatMap(([path, methods]) =>
        Object.entries<Json>(methods).map(([method, operation]) => {
          return { ...operation, route: `${method.toUpperCase()} ${path.replaceAll(/\{(\w+)\}/g, ':$1')}` };
        }),
      );
    });

    it('gives each call an operationId of its own', () => {
      const unnamed = calls.filter(({ operationId }) => !/^[a-z][A-Za-z]+$/.test(operationId ?? ''));
      expect(
        unnamed.map(({ route }) => route),
        'Add these to src/http/openapi/operations.ts',
      ).toEqual([]);
      expect(new Set(calls.map(({ operationId }) => operationId)).size).toBe(calls.length);
      expect(calls.map(({ route }) => route).sort()).toEqual(Object.keys(OPERATIONS).sort());
    });

    it('names every object, and has every schema that it refers to', () => {
      const named = new Set(Object.values(document.components.schemas));
      const all = within(document);
      expect(all.filter((each) => each.properties && !named.has(each))).toEqual([]);
      expect(all.filter((each) => each.$ref && !schemaAt(each))).toEqual([]);
      expect(Object.keys(document.components.schemas)).toEqual(expect.arrayContaining(['Order', 'PayOrderInput']));
    });

    it('lists errors by status, and each code under some call', () => {
      const { responses } = document.paths['/admin/orders/{id}/pay'].post;
      expect(responses[422]).toMatchObject({
        description: 'Unprocessable Entity: amount_mismatch',
        content: { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } },
      });
      expect(calls.filter((call) => 'default' in call.responses)).toEqual([]);
      const listed = within(document.paths)
        .filter((each) => each.content?.['application/problem+json'])
        .flatMap(({ description }) => description.split(': ')[1].split(', '));
      expect(new Set(listed)).toEqual(new Set(PROBLEM_CODES));
    });

    it('describes every type of event, as a webhook and in the feed', () => {
      const types = Object.values<Json>(document.webhooks).flatMap(
        ({ post }) =>
          schemaAt(post.requestBody.content['application/json'].schema).properties.type['x-extensible-enum'],
      );
      expect(types).toEqual(EVENT_TYPES);
      expect(Object.keys(document.components.schemas.FeedEvent.discriminator.mapping)).toEqual(EVENT_TYPES);
    });

    it('lets a list that was not set be null, but nothing else', async () => {
      const put = (fields: Json) => api.admin('PUT', `/admin/sales/${uniqueId('sale')}`, saleDefinition(fields));
      expect(document.components.schemas.PutSaleInput.properties.slots.type).toEqual(['array', 'null']);
      const sale = bodyOf(await put({ slots: null, items: [item(SKU, { metadata: null })] }), 201);
      expect(sale).not.toHaveProperty('slots');
      expectProblem(await put({ items: null }), 400, 'invalid_request', { field: 'items' });
      expectProblem(await put({ slots: null, room: null }), 400, 'invalid_request', { field: 'room' });
    });
  },
  { only: ['embedded'] },
);
