import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Order } from '../../../src/api/orders.ts';
import type { AdminClient, OrderFilter } from '../../../src/client/admin.ts';
import type { ErasureReport } from '../../../src/features/buyers/schemas.ts';
import type { Findings } from '../../../src/features/search/schemas.ts';
import { ORDER_STATUSES } from '../../../src/sale/model.ts';
import { type Field, PLAIN, type Texts, textOf } from '../forms/fields.ts';
import { Inputs } from '../forms/inputs.tsx';
import { trimPasted } from '../forms/lists.ts';
import { useList, useLoad } from '../loading.ts';
import { count, money } from '../money.ts';
import { ExportBooks } from '../order/books.tsx';
import { BuyerCard, Erased } from '../order/buyer.tsx';
import { PlaceCard, RequestCard } from '../order/findings.tsx';
import { searchLink } from '../route.ts';
import { when } from '../time.ts';
import { Badge, Card, Notice, Page, Show } from '../ui/parts.tsx';
import { type Column, List, Table } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/orders.ts';

const STATUSES = Object.fromEntries(ORDER_STATUSES.map((status) => [status, common.states[status]]));

const FIELDS: readonly Field[] = [
  { path: 'q', label: say.id },
  { path: 'saleId', label: say.saleId, optional: true },
  { path: 'status', label: common.status, choices: { '': say.any, ...STATUSES, toReturn: say.toReturn } },
];

const COLUMNS: Column<Order>[] = [
  [
    say.order,
    ({ id }) => (
      <a class="id" href={`#/orders/${id}`}>
        {id}
      </a>
    ),
  ],
  [common.status, (order) => <Badge state={order.status} />],
  [common.amount, (order) => money(order.amount, order.currency), 'figure'],
  [common.sale, (order) => order.saleId, 'long'],
  [common.buyer, (order) => order.buyerId, 'long'],
  [common.item, (order) => order.lines.map((line) => `${count(line.quantity)} × ${line.sku}`).join(', '), 'long'],
  [say.made, (order) => when(order.createdAt), 'long'],
];
const TABLE = { columns: COLUMNS, keyOf: (order: Order) => order.id, empty: say.empty };

/** Ids are compared exactly. A pasted one often has a space too many, but a shop's own id may really have one. */
async function findAll(admin: AdminClient, q: string): Promise<Findings> {
  const spellings = [...new Set([q, trimPasted(q)])].filter((id) => !/\p{Cc}/u.test(id));
  const all = await Promise.all(spellings.map((id) => admin.search(id)));
  return {
    orders: all.flatMap((found) => found.orders),
    places: all.flatMap((found) => found.places),
    requests: all.flatMap((found) => found.requests),
    blocked: all.some((found) => found.blocked),
    complete: all.every((found) => found.complete),
  };
}

/** The spellings of the id that are a buyer's. An id that found nothing may be one too, and be only in the logs. */
function buyersAmong(q: string, found: readonly { buyerId: string }[]): string[] {
  if (found.length === 0) return [trimPasted(q)];
  return [...new Set([q, trimPasted(q)])].filter((id) => found.some(({ buyerId }) => buyerId === id));
}

function matches(order: Order, { saleId, status, payment }: OrderFilter): boolean {
  if (payment && order.payments.every(({ applied, returned }) => applied || returned)) return false;
  return (saleId ?? order.saleId) === order.saleId && (status ?? order.status) === order.status;
}

export function Orders({ query }: { query: URLSearchParams }): VNode {
  const stored = Object.fromEntries(query);
  const [typed, setTyped] = useState<Texts>({});
  const [round, setRound] = useState(0);
  const search = (event: Event): void => {
    event.preventDefault();
    const link = searchLink(
      Object.fromEntries(FIELDS.map((field) => [field.path, textOf(field, { stored, typed }, PLAIN)])),
    );
    if (link === location.hash) setRound(round + 1);
    else location.hash = link;
  };
  const { q = '', saleId = '', status } = stored;
  const filter = {
    saleId: trimPasted(saleId) || undefined,
    ...(status === 'toReturn' ? { payment: 'rejected' } : { status }),
  } as OrderFilter;
  return (
    <Page title={say.title} about={say.about} actions={<ExportBooks />}>
      <form class="card search" onSubmit={search}>
        <Inputs fields={FIELDS} draft={{ stored, typed }} onType={setTyped} />
        <button type="submit" class="primary">
          {say.search}
        </button>
      </form>
      {trimPasted(q) === '' ? <Listing key={round} filter={filter} /> : <Found key={round} q={q} filter={filter} />}
    </Page>
  );
}

/** A search is too costly to repeat by itself, so it says how old it is. */
const asOf = (at: number | undefined): VNode | null => (at ? <p class="about">{common.asOf(when(at))}</p> : null);

function Listing({ filter }: { filter: OrderFilter }): VNode {
  const orders = useList((admin) => admin.searchOrders(filter));
  return (
    <Card title={say.found}>
      <List of={orders} {...TABLE} />
      {asOf(orders.at)}
    </Card>
  );
}

function Found({ q, filter }: { q: string; filter: OrderFilter }): VNode {
  const found = useLoad((admin) => findAll(admin, q));
  const [erased, setErased] = useState<ErasureReport>();
  if (erased) return <Erased report={erased} />;
  return (
    <Show of={found}>
      {({ orders, places, requests, blocked, complete }) => (
        <>
          {!complete && <Notice tone="warn">{say.incomplete}</Notice>}
          {blocked && <Notice tone="warn">{say.blocked}</Notice>}
          {complete && !blocked && orders.length + places.length + requests.length === 0 && (
            <Notice tone="plain">
              <strong>{say.unknown}</strong> {say.unknownAbout}
            </Notice>
          )}
          {requests.map((request) => (
            <RequestCard key={request.requestId} request={request} />
          ))}
          {places.map((place) => (
            <PlaceCard key={place.id} place={place} />
          ))}
          <Card title={say.found}>
            <Table rows={orders.filter((order) => matches(order, filter))} {...TABLE} />
            {asOf(found.at)}
          </Card>
          {buyersAmong(q, [...orders, ...places, ...requests]).map((id) => (
            <BuyerCard key={id} id={id} onErased={setErased} />
          ))}
        </>
      )}
    </Show>
  );
}
