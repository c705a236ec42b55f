import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminClient, AdminSaleSummary, SaleFilter } from '../../../src/client/index.ts';
import { LIVE_STATES } from '../../../src/sale/listing.ts';
import { SALE_STATES } from '../../../src/sale/model.ts';
import { type Field, FormError, faultsOf, type Texts, valueOfDraft } from '../forms/fields.ts';
import { Form, Inputs } from '../forms/inputs.tsx';
import { useAction, useList } from '../loading.ts';
import { count } from '../money.ts';
import { useMay } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Page } from '../ui/parts.tsx';
import { type Column, List } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/sales.ts';

const EVERY_MS = 5_000;
const RECENT_MS = 24 * 3_600_000;

const STATES = Object.fromEntries(SALE_STATES.map((state) => [state, common.states[state]]));
const FIELDS: readonly Field[] = [
  { path: 'state', label: common.state, choices: { '': say.anyState, ...STATES }, optional: true },
  { path: 'from', label: say.from, kind: 'time', optional: true },
  { path: 'to', label: say.to, kind: 'time', optional: true },
];

const COLUMNS: Column<AdminSaleSummary>[] = [
  [
    common.sale,
    ({ id, title, visibility }) => (
      <>
        <a href={`#/sales/${id}`}>{title}</a>
        <small>
          {id} · {say.visibility[visibility]}
        </small>
      </>
    ),
  ],
  [common.state, (sale) => <Badge state={sale.state} />],
  [say.available, ({ units }) => say.availableOf(count(units.available), count(units.stock)), 'figure'],
  [say.paid, (sale) => count(sale.units.paid), 'figure'],
  [say.starts, (sale) => when(sale.startsAt), 'long'],
  [say.ends, (sale) => when(sale.endsAt), 'long'],
];

/** What is on and what is next, and then what has just ended. */
async function* currentSales(admin: AdminClient): AsyncGenerator<AdminSaleSummary> {
  const shown = new Set<string>();
  for await (const sale of admin.saleSummaries({ state: LIVE_STATES, sort: 'startsAt' })) {
    shown.add(sale.id);
    yield sale;
  }
  const from = new Date(Date.now() - RECENT_MS).toISOString();
  for await (const sale of admin.saleSummaries({ state: ['ENDED', 'ARCHIVED'], from, sort: '-startsAt' })) {
    // A sale can end between the two calls.
    if (!shown.has(sale.id)) yield sale;
  }
}

function filterOf(query: URLSearchParams): SaleFilter {
  const [from, to] = ['from', 'to'].map((name) => new Date(query.get(name) ?? '').toJSON() ?? undefined);
  const state = SALE_STATES.find((each) => each === query.get('state'));
  return { state, from, to, sort: state && LIVE_STATES.includes(state) ? 'startsAt' : '-startsAt' };
}

export function SaleList({ query }: { query: URLSearchParams }): VNode {
  const filter = query.has('all') ? filterOf(query) : undefined;
  const sales = useList((admin) => (filter ? admin.saleSummaries(filter) : currentSales(admin)), EVERY_MS);
  const actions = (
    <>
      <a class="button" href={filter ? '#/sales' : '#/sales?all'}>
        {filter ? say.current : say.all}
      </a>
      {useMay('admin') && (
        <a class="button primary" href="#/new-sale">
          {say.newSale}
        </a>
      )}
    </>
  );
  return (
    <Page title={say.title} about={filter ? undefined : say.currentAbout} actions={actions}>
      {filter && <Filter stored={filter} />}
      <div class="card">
        <List of={sales} keyOf={(sale) => sale.id} empty={filter ? say.noMatch : say.empty} columns={COLUMNS} />
      </div>
    </Page>
  );
}

function Filter({ stored }: { stored: SaleFilter }): VNode {
  const [typed, setTyped] = useState<Texts>({});
  const action = useAction(say.show);
  const submit = async (): Promise<void> => {
    const { state, from, to } = valueOfDraft<Texts>(FIELDS, { stored, typed });
    if (from && to && to < from) throw new FormError({ to: say.toBeforeFrom });
    const given = Object.entries({ state, from, to }).flatMap(([name, value]) => (value ? `&${name}=${value}` : []));
    location.hash = `#/sales?all${given.join('')}`;
  };
  const show = (
    <button type="submit" class="primary">
      {say.show}
    </button>
  );
  return (
    <div class="card">
      <Form action={action} submit={submit} buttons={show}>
        <Inputs fields={FIELDS} draft={{ stored, typed }} faults={faultsOf(action.error)} onType={setTyped} />
      </Form>
    </div>
  );
}
