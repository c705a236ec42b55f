import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Order } from '../../../src/api/orders.ts';
import type { AdminClient, OrderFilter } from '../../../src/client/admin.ts';
import type { RequestList, RequestReport } from '../../../src/features/requests/schemas.ts';
import { ORDER_STATUSES } from '../../../src/sale/model.ts';
import { type Field, PLAIN, type Texts, textOf } from '../forms/fields.ts';
import { Inputs } from '../forms/inputs.tsx';
import { type Loaded, useList, useLoad } from '../loading.ts';
import { count, money } from '../money.ts';
import { searchLink } from '../route.ts';
import { unless } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Card, Facts, Notice, Page, Show, words } from '../ui/parts.tsx';
import { List } from '../ui/table.tsx';

const REQUEST_ID = /^[0-9a-f]{32}$/;

const FIELDS: readonly Field[] = [
  { path: 'q', label: 'Buyer, payment, order or request id' },
  { path: 'saleId', label: 'Sale id', optional: true },
  {
    path: 'status',
    label: 'Status',
    choices: { '': 'Any', ...Object.fromEntries(ORDER_STATUSES.map((status) => [status, words(status)])) },
  },
];

const REASONS: Readonly<Record<string, string>> = {
  sold_out: 'The last units had gone by the time it reached the database.',
  limit_reached: 'It would have taken the buyer over the limit.',
  unknown_item: 'The item had been removed from the sale.',
  internal_error: 'The database would not store the order.',
};

/** Ids are compared exactly, but one that was pasted often has a space too many. */
const spellings = (id: string): string[] => [...new Set([id, id.trim()])].filter(Boolean);

/** One box takes every kind of id, because a shop's own ids can look like anything. */
async function* ordersFor(admin: AdminClient, q: string, filter: OrderFilter): AsyncGenerator<Order> {
  if (q === '') return yield* admin.searchOrders(filter);
  const seen = new Set<string>();
  for (const id of spellings(q)) {
    const own = REQUEST_ID.test(id) ? await admin.order(id).catch(unless('unknown_order')) : undefined;
    const others = [{ buyerId: id }, { paymentId: id }].map((by) => admin.searchOrders({ ...filter, ...by }));
    for (const orders of [own ? [own] : [], ...others]) {
      for await (const order of orders) {
        if (!seen.has(order.id)) yield order;
        seen.add(order.id);
      }
    }
  }
}

async function requestsFor(admin: AdminClient, q: string): Promise<RequestList> {
  const id = q.trim();
  const own = REQUEST_ID.test(id) ? await admin.request(id).catch(unless('unknown_request')) : undefined;
  if (own) return { requests: own.status === 'SUCCESS' ? [] : [own], complete: true };
  const lists = await Promise.all(spellings(q).map((buyerId) => admin.requestsOf(buyerId)));
  return { requests: lists.flatMap((list) => list.requests), complete: lists.every((list) => list.complete) };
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
  const { q = '', saleId, status } = stored;
  return (
    <Page title="Orders" about="An id finds its orders, and any purchase that is still processing or has failed.">
      <form class="card search" onSubmit={search}>
        <Inputs fields={FIELDS} draft={{ stored, typed }} onType={setTyped} />
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      <Results key={round} q={q} filter={{ saleId, status } as OrderFilter} />
    </Page>
  );
}

function Results({ q, filter }: { q: string; filter: OrderFilter }): VNode {
  const requests = useLoad(async (admin) => (q === '' ? { requests: [], complete: true } : requestsFor(admin, q)));
  // Orders are read second, so that a purchase that becomes one meanwhile is not missed by both.
  const settled = requests.value !== undefined || requests.error !== undefined;
  return settled ? <Found q={q} filter={filter} requests={requests} /> : <p class="empty">Loading…</p>;
}

function Found({ q, filter, requests }: { q: string; filter: OrderFilter; requests: Loaded<RequestList> }): VNode {
  const orders = useList((admin) => ordersFor(admin, q, filter));
  const nothing = orders.value?.rows.length === 0 && q !== '' && !filter.saleId && !filter.status;
  const id = (order: Order): VNode => (
    <a class="id" href={`#/orders/${order.id}`}>
      {order.id}
    </a>
  );
  return (
    <>
      <Show of={requests}>
        {({ requests, complete }) => (
          <>
            {!complete && (
              <Notice tone="warn">
                Purchases without an order may be missing here: Redis did not answer, or there were too many to search.
              </Notice>
            )}
            {nothing && complete && requests.length === 0 && (
              <Notice tone="plain">
                <strong>Nothing is known of this id.</strong> No order was made and no unit is held. A purchase that was
                refused (sold out, over a limit, too early) or never arrived leaves no record. Buying again is safe.
              </Notice>
            )}
            {requests.map((request) => (
              <Request key={request.requestId} request={request} />
            ))}
          </>
        )}
      </Show>
      <Card title="Orders found">
        <List
          of={orders}
          keyOf={(order) => order.id}
          empty="No order matches."
          columns={[
            ['Order', id],
            ['Status', (order) => <Badge state={order.status} />],
            ['Sale', (order) => order.saleId],
            ['Amount', (order) => money(order.amount, order.currency), 'figure'],
            ['Buyer', (order) => order.buyerId, 'long'],
            ['Item', (order) => `${count(order.quantity)} × ${order.sku}`, 'long'],
            ['Made', (order) => when(order.createdAt), 'long'],
          ]}
        />
      </Card>
    </>
  );
}

function Request({ request }: { request: RequestReport }): VNode {
  const { requestId, saleId, status, buyerId, sku, quantity, endedAt, code = '', deadLetter } = request;
  return (
    <Card title="A purchase without an order" actions={<Badge state={status} />}>
      <p>
        {status === 'PROCESSING'
          ? 'It was admitted, and its units are held while it waits for a worker. Search again in a moment. If it stays, check under System that a worker is running.'
          : `It was admitted and then failed, so it will never become an order. ${REASONS[code] ?? `The reason was ${code}.`} The buyer may try afresh.`}
      </p>
      {deadLetter && (
        <Notice tone="warn">
          It is a dead letter, given up after {deadLetter.attempts} attempts: <code>{deadLetter.error}</code>
        </Notice>
      )}
      <Facts
        facts={{
          Request: <span class="id">{requestId}</span>,
          Buyer: buyerId,
          Sale: <a href={`#/sales/${saleId}`}>{saleId}</a>,
          Item: `${count(quantity)} × ${sku}`,
          ...(endedAt && { Failed: when(endedAt) }),
        }}
      />
    </Card>
  );
}
