import type { VNode } from 'preact';
import type { OrderDetail, RefundInput } from '../../../src/api/orders.ts';
import { Ask } from '../forms/ask.tsx';
import { type Field, FormError } from '../forms/fields.ts';
import { useLoad } from '../loading.ts';
import { count, money } from '../money.ts';
import { searchLink } from '../route.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Card, Facts, Notice, Page, Show, words } from '../ui/parts.tsx';

const EVERY_MS = 5_000;
const USUAL_EXTENSION_MS = 15 * 60_000;

const REFUND_FIELDS: readonly Field[] = [
  { path: 'refundId', label: 'Refund id', hint: 'From your payment provider. The same id counts once.' },
  { path: 'quantity', label: 'Units', kind: 'whole' },
];
const RESTOCK: Field = {
  path: 'restock',
  label: 'Put the units back on sale',
  kind: 'flag',
  hint: 'If not, they are written off.',
};

export function Order({ id }: { id: string }): VNode {
  const loaded = useLoad((admin) => admin.order(id), EVERY_MS);
  return (
    <Show of={loaded}>
      {(order) => (
        <Page
          title="Order"
          about={
            <>
              <Badge state={order.status} /> <span class="id">{order.id}</span>
            </>
          }
          actions={<Changes order={order} done={loaded.reload} />}
        >
          {order.status === 'REFUND_DUE' && (
            <Notice tone="warn">
              The buyer paid too late and got no goods. Return the money, and record the refund.
            </Notice>
          )}
          <Card title="Details">
            <Facts
              facts={{
                Buyer: <a href={searchLink({ q: order.buyerId })}>{order.buyerId}</a>,
                Sale: <a href={`#/sales/${order.saleId}`}>{order.saleId}</a>,
                Item: `${count(order.quantity)} × ${order.sku}`,
                Amount: money(order.amount, order.currency),
                'Pay by': when(order.payBy),
                'Units refunded': count(order.refundedQuantity),
                Channel: order.channel ?? 'None',
                Trace: <span class="id">{order.traceId}</span>,
              }}
            />
          </Card>
          <Card title="Timeline">
            <ol class="timeline">
              {order.timeline.map((step, index) => (
                <li key={index}>
                  <strong>{words(step.type.replace('order.', ''))}</strong> {describe(step, order.currency)}
                  <small>
                    {when(step.at)}, by {step.actor}
                  </small>
                </li>
              ))}
            </ol>
          </Card>
        </Page>
      )}
    </Show>
  );
}

function describe(step: OrderDetail['timeline'][number], currency: string): string {
  const { amount, paymentId, refundId, quantity, restock, payBy, code } = step;
  return [
    amount !== undefined && money(amount, currency),
    paymentId && `payment ${paymentId}`,
    refundId && `refund ${refundId}`,
    quantity && `${count(quantity)} ${restock ? 'put back on sale' : 'not put back on sale'}`,
    payBy && `until ${when(payBy)}`,
    code && words(code).toLowerCase(),
  ]
    .filter(Boolean)
    .join(', ');
}

function Changes({ order, done }: { order: OrderDetail; done(): void }): VNode | null {
  const admin = useAdmin();
  const { id, status } = order;
  if (status === 'UNPAID') {
    return (
      <>
        <Ask<{ payBy: string }>
          label="Extend"
          title="Give more time to pay"
          confirm="Extend"
          fields={[{ path: 'payBy', label: 'Pay by', kind: 'time' }]}
          start={{ payBy: new Date(Date.parse(order.payBy) + USUAL_EXTENSION_MS).toISOString() }}
          run={({ payBy }) => admin.extend(id, payBy).then(done)}
        >
          The buyer now has until {when(order.payBy)}.
        </Ask>
        <Ask
          label="Cancel order"
          title="Cancel this order?"
          confirm="Cancel it"
          tone="danger"
          run={() => admin.cancel(id).then(done)}
        >
          Its units go back on sale. This cannot be undone, and a payment that arrives later must be refunded.
        </Ask>
      </>
    );
  }
  if (status !== 'PAID' && status !== 'REFUND_DUE') return null;
  const refund = async (input: RefundInput): Promise<void> => {
    // The engine would answer a repeated id with success, and do nothing.
    if (order.timeline.some((step) => step.refundId === input.refundId)) {
      throw new FormError({ refundId: 'This refund is recorded already.' });
    }
    await admin.refund(id, input);
    done();
  };
  return (
    <Ask
      label="Refund"
      title="Record a refund"
      confirm="Record refund"
      tone="danger"
      fields={status === 'PAID' ? [...REFUND_FIELDS, RESTOCK] : REFUND_FIELDS}
      start={{ quantity: order.quantity - order.refundedQuantity, restock: false }}
      run={refund}
    >
      Spillway moves no money. Return {money(order.unitPrice, order.currency)} a unit through your payment provider, and
      record it here.
    </Ask>
  );
}
