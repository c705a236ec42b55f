import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale } from '../../../src/api/sales.ts';
import { Ask } from '../forms/ask.tsx';
import { count, money } from '../money.ts';
import { useAdmin } from '../session.ts';
import { Card } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/sale-figures.ts';
import { definitionOf } from './draft.ts';

const MAX_SHOWN = 50;

type Item = AdminSale['items'][number];

export function Stock({ sale, onChange }: { sale: AdminSale; onChange(): void }): VNode {
  const [filter, setFilter] = useState('');
  const items = sale.items.filter(({ sku, title }) =>
    `${sku} ${title}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const finder = sale.items.length > 10 && (
    <input
      type="search"
      aria-label={say.find}
      placeholder={say.find}
      onInput={(event) => setFilter(event.currentTarget.value)}
    />
  );
  const available = ({ available, kept }: Item): string =>
    kept > 0 ? say.withKept(count(available), count(kept)) : count(available);
  return (
    <Card title={say.stock} actions={finder}>
      <Table
        rows={items.slice(0, MAX_SHOWN)}
        keyOf={(item) => item.sku}
        empty={say.noItem}
        columns={[
          [
            common.item,
            (item) => (
              <>
                <strong>{item.title}</strong>
                <small>{item.sku}</small>
              </>
            ),
          ],
          [say.price, (item) => money(item.price, sale.currency), 'figure'],
          [say.stock, (item) => (item.stock === undefined ? '' : count(item.stock)), 'figure'],
          [say.available, available, 'figure'],
          [say.unpaid, (item) => count(item.unpaid), 'figure'],
          [say.paid, (item) => count(item.paid), 'figure'],
          [say.writtenOff, (item) => count(item.writtenOff), 'figure'],
          ['', (item) => <Restock saleId={sale.id} item={item} onChange={onChange} />],
        ]}
      />
      {items.length > MAX_SHOWN && <p class="about">{say.firstItems(MAX_SHOWN, count(items.length))}</p>}
    </Card>
  );
}

function Restock({ saleId, item, onChange }: { saleId: string; item: Item; onChange(): void }): VNode | null {
  const admin = useAdmin();
  // An item without stock of its own is restocked through its pools.
  if (item.stock === undefined) return null;
  const add = async ({ units }: { units: number }): Promise<void> => {
    const latest = await admin.sale(saleId);
    const stock = latest.items.find(({ sku }) => sku === item.sku)?.stock;
    if (stock === undefined) throw new Error(say.itemRemoved);
    // A colleague may have restocked it meanwhile, or an earlier try whose answer was lost.
    if (stock !== item.stock) throw new Error(say.stockChanged(count(stock)));
    const items = latest.items.map((each) => (each.sku === item.sku ? { ...each, stock: stock + units } : each));
    await admin.putSale(saleId, definitionOf({ ...latest, items }), { ifMatch: latest.revision });
    onChange();
  };
  return (
    <Ask
      label={say.restock}
      title={say.restockTitle(item.title)}
      confirm={say.addUnits}
      fields={[{ path: 'units', label: say.unitsToAdd, kind: 'whole' }]}
      run={add}
    >
      {say.restockAbout(count(item.stock))}
    </Ask>
  );
}
