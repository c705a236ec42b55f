import { expect, it } from 'vitest';
import { toYaml } from '../../../src/cli/sale/definition.ts';
import { parseSaleFile } from '../../../src/cli/sale/file.ts';
import { saleDetails } from '../../../src/cli/sale/tables.ts';
import { definitionOf } from '../../../src/features/sales/shape.ts';
import { unitsIn } from '../../../src/sale/units.ts';
import { bodyOf, eventually, expectProblem, item, secondsFromNow } from '../../support/api.ts';
import { festivalFields } from '../../support/festival-sale.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { publicRoom, roomSale } from '../room/calls.ts';

it('counts shared units once, and no unit that no item can sell', () => {
  const figures = (available: number, ...pools: string[]) => ({ available, pools, unpaid: 1, paid: 2, writtenOff: 3 });
  const pools = ['sat', 'sun', 'unused'].map((id) => ({ id, available: 10 }));
  const available = (...items) => unitsIn({ items, pools }).available;
  expect(available(figures(10, 'sat'), figures(10, 'sat'))).toBe(10);
  expect(available(figures(3, 'sat'), figures(4, 'sat'), figures(5))).toBe(12);
  expect(available(figures(10, 'sat', 'sun'))).toBe(10);
  expect(available(figures(10, 'sat', 'sun'), figures(10, 'sat'), figures(10, 'sun'))).toBe(20);
  expect(unitsIn({ items: [figures(4), figures(0)] })).toEqual({ stock: 16, available: 4, unpaid: 2, paid: 4 });
});

eachSetup(
  'a sale with pools',
  ({ api }) => {
    it('has the same totals in a summary and in the CLI, and comes back whole from its file', async () => {
      const sale = await api.createSale({ ...festivalFields(), room: undefined, limitBy: [] });
      await api.buyer().order(sale, { sku: 'adult', quantity: 2 });
      const { sales } = bodyOf(await api.admin('GET', '/admin/sales?view=summary'));
      expect(sales.find(({ id }) => id === sale.id).units).toEqual({ stock: 130, available: 128, unpaid: 2, paid: 0 });
      const read = async (id: string) => bodyOf(await api.admin('GET', `/admin/sales/${id}`));
      const shown = saleDetails(await read(sale.id)).join('\n');
      expect(shown).toMatch(/100 +98 +2 +0 +0 +park +The park\n\nIn all, 128 of 130/);
      expect(shown).toContain('Child  (from park)  (only with adult)');

      for (const { id, definition } of [sale, await api.createSale(festivalFields())]) {
        const { input } = parseSaleFile(Buffer.from(toYaml(definitionOf(await read(id)))), 'copy.yaml');
        expect(input).toEqual(definitionOf(definition));
        expect(input).toMatchObject({ linesPerOrder: 3, pools: definition.pools, items: definition.items });
      }
    });
  },
  { only: EVERY_DATABASE },
);

eachSetup(
  'a sale that has nothing more to sell',
  ({ api }) => {
    it('is sold out in its room, the list and its events, though add-ons and an ended slot have units', async () => {
      const startsAt = secondsFromNow(-60);
      const sale = await api.createSale({
        startsAt,
        visibility: 'public',
        limitPerBuyer: 2,
        linesPerOrder: 2,
        slots: [{ id: 'early', startsAt, endsAt: secondsFromNow(-30) }],
        items: [item('adult', { stock: 1 }), item('early', { slot: 'early' }), item('car', { requires: ['adult'] })],
      });
      const listed = async () =>
        bodyOf(await api.get('/seckill/sales?view=summary')).sales.find(({ id }) => id === sale.id)?.soldOut;
      await eventually(async () => expect(await listed()).toBe(false));
      await api.buyer().order(sale, { sku: 'adult' });
      const { events } = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/events?events=sale.sold_out`));
      expect(events).toHaveLength(1);
      await eventually(async () => expect(await listed()).toBe(true));
      await api.updateSale(sale, { room: { opensAt: startsAt, admitPerMinute: 60 } });
      await eventually(async () => expect((await publicRoom(api, sale)).soldOut).toBe(true));
    });

    it('gives no figures for its room once it is archived', async () => {
      const sale = await roomSale(api, 60);
      for (const step of ['end', 'archive']) bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/${step}`));
      expectProblem(await api.admin('GET', `/admin/sales/${sale.id}/room`), 409, 'archived');
    });
  },
  { only: ['embedded'] },
);
