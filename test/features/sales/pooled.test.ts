import { expect, it } from 'vitest';
import { toYaml } from '../../../src/cli/sale/definition.ts';
import { parseSaleFile } from '../../../src/cli/sale/file.ts';
import { saleDetails } from '../../../src/cli/sale/tables.ts';
import { definitionOf } from '../../../src/features/sales/shape.ts';
import { unitsIn } from '../../../src/sale/units.ts';
import { bodyOf } from '../../support/api.ts';
import { festivalFields } from '../../support/festival-sale.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

it('counts shared units once, and no unit that no item can sell', () => {
  const item = (available: number, ...pools: string[]) => ({ available, pools, unpaid: 1, paid: 2, writtenOff: 3 });
  const pools = ['sat', 'sun', 'unused'].map((id) => ({ id, available: 10 }));
  const available = (...items) => unitsIn({ items, pools }).available;
  expect(available(item(10, 'sat'), item(10, 'sat'))).toBe(10);
  expect(available(item(3, 'sat'), item(4, 'sat'), item(5))).toBe(12);
  expect(available(item(10, 'sat', 'sun'))).toBe(10);
  expect(available(item(10, 'sat', 'sun'), item(10, 'sat'), item(10, 'sun'))).toBe(20);
  expect(unitsIn({ items: [item(4), item(0)] })).toEqual({ stock: 16, available: 4, unpaid: 2, paid: 4 });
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
