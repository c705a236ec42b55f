import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale } from '../../../src/api/sales.ts';
import { Ask } from '../forms/ask.tsx';
import { count, money } from '../money.ts';
import { hasCode, useAdmin } from '../session.ts';
import { Card } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';
import { definitionOf } from './draft.ts';

const MAX_SHOWN = 50;

type Item = AdminSale['items'][number];

export function Stock({ sale, onChange }: { sale: AdminSale; onChange(): void }): VNode {
  const [filter, setFilter] = useState('');
  const items = sale.items.filter(({ sku, title }) => `${sku} ${title}`.toLowerCase().includes(filter.toLowerCase()));
  const finder = sale.items.length > 10 && (
    <input
      type="search"
      aria-label="Find an item"
      placeholder="Find an item"
      onInput={(event) => setFilter(event.currentTarget.value)}
    />
  );
  const available = ({ available, kept }: Item): string =>
    kept > 0 ? `${count(available)} (${count(kept)} for the line)` : count(available);
  return (
    <Card title="Stock" actions={finder}>
      <Table
        rows={items.slice(0, MAX_SHOWN)}
        keyOf={(item) => item.sku}
        empty="No item matches."
        columns={[
          [
            'Item',
            (item) => (
              <>
                <strong>{item.title}</strong>
                <small>{item.sku}</small>
              </>
            ),
          ],
          ['Price', (item) => money(item.price, sale.currency), 'figure'],
          ['Stock', (item) => count(item.stock), 'figure'],
          ['Available', available, 'figure'],
          ['Unpaid', (item) => count(item.unpaid), 'figure'],
          ['Paid', (item) => count(item.paid), 'figure'],
          ['Written off', (item) => count(item.writtenOff), 'figure'],
          ['', (item) => <Restock saleId={sale.id} item={item} onChange={onChange} />],
        ]}
      />
      {items.length > MAX_SHOWN && (
        <p class="about">
          The first {MAX_SHOWN} of {count(items.length)} items. Search to see others.
        </p>
      )}
    </Card>
  );
}

function Restock({ saleId, item, onChange }: { saleId: string; item: Item; onChange(): void }): VNode {
  const admin = useAdmin();
  const add = async ({ units }: { units: number }): Promise<void> => {
    const latest = await admin.sale(saleId);
    if (!latest.items.some(({ sku }) => sku === item.sku)) throw new Error('Somebody has removed this item.');
    const items = latest.items.map((each) => (each.sku === item.sku ? { ...each, stock: each.stock + units } : each));
    await admin.putSale(saleId, definitionOf({ ...latest, items }), { ifMatch: latest.revision }).catch((error) => {
      throw hasCode(error, 'precondition_failed') ? new Error('The sale changed just then. Nothing was added.') : error;
    });
    onChange();
  };
  return (
    <Ask
      label="Restock"
      title={`Restock ${item.title}`}
      confirm="Add units"
      fields={[{ path: 'units', label: 'Units to add', kind: 'whole' }]}
      run={add}
    >
      Its stock is {count(item.stock)}. New units go to the line if buyers are waiting, and otherwise on sale.
    </Ask>
  );
}
