// The sale page's cards of items, pools and slots.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale } from '../../../src/api/sales.ts';
import type { SaleState } from '../../../src/sale/model.ts';
import { unitsIn } from '../../../src/sale/units.ts';
import { Ask } from '../forms/ask.tsx';
import { count, money } from '../money.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Card } from '../ui/parts.tsx';
import { type Column, Table } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/sale-figures.ts';
import { say as sales } from '../words/sales.ts';
import { definitionOf } from './draft.ts';

const MAX_SHOWN = 50;

type Item = AdminSale['items'][number];
type Counter = Item | NonNullable<AdminSale['pools']>[number];
type Slot = NonNullable<AdminSale['slots']>[number];

const idOf = (row: Counter | Slot): string => ('sku' in row ? row.sku : row.id);

const COUNTS: Column<Counter>[] = [
  [say.stock, ({ stock }) => (stock === undefined ? say.inPools : count(stock)), 'figure'],
  [
    say.available,
    ({ available, kept }) => (kept > 0 ? say.withKept(count(available), count(kept)) : count(available)),
    'figure',
  ],
  [say.unpaid, (counter) => count(counter.unpaid), 'figure'],
  [say.paid, (counter) => count(counter.paid), 'figure'],
  [say.writtenOff, (counter) => count(counter.writtenOff), 'figure'],
];

export function Stock({ sale, onChange }: { sale: AdminSale; onChange(): void }): VNode {
  const { items, pools = [], slots = [] } = sale;
  const restock: Column<Counter> = [
    '',
    (counter) => sale.state !== 'ARCHIVED' && <Restock saleId={sale.id} counter={counter} onChange={onChange} />,
  ];
  const price: Column<Item> = [say.price, (item) => money(item.price, sale.currency), 'figure'];
  const { available, stock } = unitsIn(sale);
  return (
    <>
      <Rows
        title={say.stock}
        find={say.find}
        rows={items}
        columns={[[common.item, itemName], price, ...COUNTS, restock]}
      >
        {pools.length > 0 && <p class="about">{say.inAll(count(available), count(stock))}</p>}
      </Rows>
      {pools.length > 0 && (
        <Rows title={say.pools} find={say.findPool} rows={pools} columns={[[say.pool, named], ...COUNTS, restock]} />
      )}
      {slots.length > 0 && <Rows title={say.slots} find={say.findSlot} rows={slots} columns={slotColumns(sale)} />}
    </>
  );
}

function named(row: Counter | Slot, notes: readonly (string | undefined)[] = []): VNode {
  return (
    <>
      <strong>{row.title ?? idOf(row)}</strong>
      <small>{[row.title && idOf(row), ...notes].filter(Boolean).join(' · ')}</small>
    </>
  );
}

function itemName(item: Item): VNode {
  const { slot, pools, requires } = item;
  return named(item, [slot && say.inSlot(slot), pools && say.fromPools(pools), requires && say.onlyWith(requires)]);
}

function slotColumns({ items, pools, state, serverTime }: AdminSale): Column<Slot>[] {
  const stateOf = ({ startsAt, endsAt }: Slot): SaleState => {
    if (endsAt <= serverTime) return 'ENDED';
    return state === 'OPEN' && startsAt > serverTime ? 'SCHEDULED' : state;
  };
  const unitsOf = ({ id }: Slot): ReturnType<typeof unitsIn> =>
    unitsIn({ items: items.filter((item) => item.slot === id), pools });
  return [
    [say.slot, named],
    [common.state, (slot) => <Badge state={stateOf(slot)} />],
    [say.available, (slot) => count(unitsOf(slot).available), 'figure'],
    [say.paid, (slot) => count(unitsOf(slot).paid), 'figure'],
    [sales.starts, (slot) => when(slot.startsAt), 'long'],
    [sales.ends, (slot) => when(slot.endsAt), 'long'],
  ];
}

interface RowsProps<T> {
  title: string;
  find: string;
  rows: readonly T[];
  columns: Column<NoInfer<T>>[];
  children?: ComponentChildren;
}

function Rows<T extends Counter | Slot>({ title, find, rows, columns, children }: RowsProps<T>): VNode {
  const [filter, setFilter] = useState('');
  const found = rows.filter((row) =>
    `${idOf(row)} ${row.title ?? ''}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const finder = rows.length > 10 && (
    <input
      type="search"
      aria-label={find}
      placeholder={find}
      onInput={(event) => setFilter(event.currentTarget.value)}
    />
  );
  return (
    <Card title={title} actions={finder}>
      {children}
      <Table rows={found.slice(0, MAX_SHOWN)} keyOf={idOf} empty={say.noMatch} columns={columns} />
      {found.length > MAX_SHOWN && <p class="about">{say.firstRows(MAX_SHOWN, count(found.length))}</p>}
    </Card>
  );
}

function Restock({ saleId, counter, onChange }: { saleId: string; counter: Counter; onChange(): void }): VNode | null {
  const admin = useAdmin();
  // An item without stock of its own is restocked through its pools.
  if (counter.stock === undefined) return null;
  const add = async ({ units }: { units: number }): Promise<void> => {
    const latest = await admin.sale(saleId);
    const list = 'sku' in counter ? 'items' : 'pools';
    const counters: readonly Counter[] = latest[list] ?? [];
    const now = counters.find((each) => idOf(each) === idOf(counter));
    const stock = now?.stock;
    if (stock === undefined) throw new Error(say.removed);
    // A colleague may have restocked it meanwhile, or an earlier try whose answer was lost.
    if (stock !== counter.stock) throw new Error(say.stockChanged(count(stock)));
    const raised = counters.map((each) => (each === now ? { ...each, stock: stock + units } : each));
    await admin.putSale(saleId, definitionOf({ ...latest, [list]: raised }), { ifMatch: latest.revision });
    onChange();
  };
  return (
    <Ask
      label={say.restock}
      title={say.restockTitle(counter.title ?? idOf(counter))}
      confirm={say.addUnits}
      fields={[{ path: 'units', label: say.unitsToAdd, kind: 'whole' }]}
      run={add}
    >
      {say.restockAbout(count(counter.stock))} {'sku' in counter && counter.pools && say.poolsToo}
    </Ask>
  );
}
