import { expect, it } from 'vitest';
import { createAdminClient, createClient } from '../../../src/client/index.ts';
import { ADMIN_KEY, bodyOf, eventually, expectProblem, item, SKU, saleDefinition } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

const base = Date.now();
const hour = (hours: number) => new Date(base + hours * 3_600_000).toISOString();
const idsOf = (sales) => sales.map(({ id }) => id).join(' ');

eachSetup(
  'the lists of sales',
  ({ start }) => {
    it('filter, sort, page and sum up alike for operators and buyers', { tags: 'slow' }, async () => {
      const { api, url } = await start();
      const items = [item(SKU), item('kite', { price: 500, stock: 3, imageUrl: 'https://shop.example/kite.png' })];
      const times = { a: [5, 6], b: [-1, 1], b_: [-1, 2], 'b-': [-1, 1], c: [-3, 1], d: [-4, 1], e: [48, 49] };
      for (const [id, [from, to]] of Object.entries(times)) {
        const sale = saleDefinition({ startsAt: hour(from), endsAt: hour(to), visibility: 'public', items });
        bodyOf(await api.admin('PUT', `/admin/sales/${id}`, { ...sale, metadata: { cost: 'secret' } }), 201);
      }
      for (const call of ['c/pause', 'd/end', 'e/end']) bodyOf(await api.admin('POST', `/admin/sales/${call}`));

      const lists = [
        (query) => api.admin('GET', `/admin/sales?${query}`),
        (query) => api.get(`/seckill/sales?${query}`),
      ];
      const expectIds = async (query: string, expected: string) => {
        for (const list of lists) {
          const sales = [];
          for (let cursor = ''; cursor !== '&cursor=null'; ) {
            const page = bodyOf(await list(`${query}&limit=2${cursor}`));
            sales.push(...page.sales);
            cursor = `&cursor=${page.next}`;
          }
          expect(idsOf(sales), query).toBe(expected);
        }
      };
      for (const window of ['', `&from=${hour(-9)}`]) {
        await expectIds(`view=full${window}`, 'a b b- b_ c d e');
        await expectIds(`sort=startsAt${window}`, 'd c b b- b_ a e');
        await expectIds(`sort=-startsAt&view=summary${window}`, 'e a b_ b- b c d');
      }
      await expectIds('state=OPEN', 'b b- b_');
      await expectIds('state=ENDED', 'd e');
      await expectIds('state=SCHEDULED,PAUSED&sort=startsAt', 'c a');
      await expectIds(`from=${hour(1)}&to=${hour(5)}`, 'b_');
      await expectIds(`to=${hour(-1)}`, 'c d');
      // The sale that was ended before its start is among today's, and not among those of its planned day.
      await expectIds(`state=ENDED&from=${hour(-1)}&to=${hour(1)}`, 'd e');
      await expectIds(`from=${hour(47)}`, '');

      const faults = {
        'state=open': 'state',
        'from=2027-02-06': 'from',
        [`from=${hour(1)}&to=${hour(0)}`]: 'to',
        'view=short': 'view',
        'sort=title': 'sort',
        'sort=startsAt&cursor=b': 'cursor',
        'cursor=1.b': 'cursor',
      };
      for (const list of lists) {
        for (const [query, field] of Object.entries(faults))
          expectProblem(await list(query), 400, 'invalid_request', { field });
        expect(bodyOf(await list('from=2027-02-06T20:00:00+08:00'), 400).detail).toContain('write + as %2B');
      }

      await api.buyer().order({ id: 'b', definition: {} });
      const [forOperator] = await take(createAdminClient({ url, key: ADMIN_KEY }).saleSummaries({ state: ['OPEN'] }));
      const units = { stock: 13, available: 12, unpaid: 1, paid: 0 };
      expect(forOperator).toMatchObject({ id: 'b', title: 'Lantern drop', itemCount: 2, units });
      const [forBuyer] = await take(createClient({ url }).saleSummaries({ state: 'OPEN' }));
      const figures = { itemCount: 2, lowestPrice: 500, highestPrice: 9900, soldOut: false };
      expect(forBuyer).toMatchObject({ id: 'b', imageUrl: items[1].imageUrl, ...figures });
      expect(JSON.stringify([forOperator, forBuyer])).not.toContain('"items"');
      expect(JSON.stringify(forBuyer)).not.toContain('secret');

      const { key } = bodyOf(
        await api.admin('POST', '/admin/keys', { name: 'one', scope: 'read', sales: ['b_', 'a'] }),
        201,
      );
      expect(idsOf(await take(createAdminClient({ url, key }).saleSummaries({ state: 'OPEN' })))).toBe('b_');

      bodyOf(await api.admin('PATCH', '/admin/settings', { paused: true }));
      await eventually(() => expectIds('state=PAUSED', 'a b b- b_ c'));
      await expectIds('state=OPEN,SCHEDULED', '');
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

async function take<T>(rows: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const row of rows) all.push(row);
  return all;
}
