import type { VNode } from 'preact';
import type { OrderDetail } from '../../../src/api/orders.ts';
import { useLoad } from '../loading.ts';
import { count, money } from '../money.ts';
import { Changes, MarkReturned, stepName } from '../order/changes.tsx';
import { searchLink } from '../route.ts';
import { when } from '../time.ts';
import { Badge, Card, Facts, Notice, Page, Show } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';
import { actorName, common } from '../words/common.ts';
import { say } from '../words/order.ts';

const EVERY_MS = 2_000;

type Payment = OrderDetail['payments'][number];

const stateOf = ({ applied, returned }: Payment): 'applied' | 'returned' | 'rejected' =>
  applied ? 'applied' : returned ? 'returned' : 'rejected';

export function Order({ id }: { id: string }): VNode {
  const loaded = useLoad((admin) => admin.order(id), EVERY_MS);
  return (
    <Show of={loaded}>
      {(order) => (
        <Page
          title={say.title}
          about={
            <>
              <Badge state={order.status} /> <span class="id">{order.id}</span>
            </>
          }
          actions={<Changes order={order} done={loaded.reload} />}
        >
          {order.status === 'REFUND_DUE' && <Notice tone="warn">{say.refundDue}</Notice>}
          {order.payments.map(stateOf).includes('rejected') && <Notice tone="warn">{say.toReturn}</Notice>}
          <Card title={say.details}>
            <Facts
              facts={{
                [common.buyer]: <a href={searchLink({ q: order.buyerId })}>{order.buyerId}</a>,
                [common.sale]: <a href={`#/sales/${order.saleId}`}>{order.saleId}</a>,
                [common.amount]: money(order.amount, order.currency),
                [say.payBy]: when(order.payBy),
                [say.unitsRefunded]: count(order.refundedQuantity),
                [say.moneyRefunded]: money(order.refundedAmount, order.currency),
                [say.channel]: order.channel ?? common.none,
                [say.trace]: <span class="id">{order.traceId}</span>,
              }}
            />
          </Card>
          <Lines order={order} />
          {order.payments.length > 0 && <Payments order={order} done={loaded.reload} />}
          <Card title={say.timeline}>
            <ol class="timeline">
              {order.timeline.map((step, index) => (
                <li key={index}>
                  <strong>{stepName(step.type)}</strong> {describe(step, order.currency)}
                  <small>{common.doneBy(when(step.at), actorName(step.actor))}</small>
                </li>
              ))}
            </ol>
          </Card>
        </Page>
      )}
    </Show>
  );
}

function Lines({ order: { lines, currency } }: { order: OrderDetail }): VNode {
  return (
    <Card title={say.lines}>
      <Table
        rows={lines}
        keyOf={(line) => line.sku}
        empty=""
        columns={[
          [common.item, (line) => line.sku, 'long'],
          [say.units, (line) => count(line.quantity), 'figure'],
          [say.unitsRefunded, (line) => count(line.refundedQuantity), 'figure'],
          [say.unitPrice, (line) => money(line.unitPrice, currency), 'figure'],
          [common.amount, (line) => money(line.amount, currency), 'figure'],
        ]}
      />
    </Card>
  );
}

function Payments({ order, done }: { order: OrderDetail; done(): void }): VNode {
  return (
    <Card title={say.payments}>
      <Table
        rows={order.payments}
        keyOf={(payment) => payment.paymentId}
        empty=""
        columns={[
          [say.paymentId, (payment) => <span class="id">{payment.paymentId}</span>],
          [common.state, (payment) => <Badge state={stateOf(payment)} />],
          [common.amount, (payment) => money(payment.amount, order.currency), 'figure'],
          [say.received, (payment) => when(payment.receivedAt), 'long'],
          ['', (payment) => stateOf(payment) === 'rejected' && <MarkReturned {...{ order, payment, done }} />],
        ]}
      />
    </Card>
  );
}

function describe(step: OrderDetail['timeline'][number], currency: string): string {
  const { amount, paymentId, refundId, quantity, lines, fee, restock, payBy, code, reason } = step;
  return [
    amount !== undefined && money(amount, currency),
    paymentId && say.payment(paymentId),
    step.reinstated && say.reinstated,
    refundId && say.refundOf(refundId),
    lines?.map((line) => `${count(line.quantity)} × ${line.sku}`).join(common.comma),
    fee && say.fee(money(fee, currency)),
    reason && say.because(reason),
    quantity && (restock ? say.restocked : say.notRestocked)(count(quantity)),
    payBy && say.until(when(payBy)),
    code && (say.rejections[code as keyof typeof say.rejections] ?? code),
  ]
    .filter(Boolean)
    .join(common.comma);
}
