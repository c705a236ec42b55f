import type { VNode } from 'preact';
import type { Order } from '../../../src/client/index.ts';
import { sellsBaskets } from '../basket.ts';
import { formatMoney } from '../format.ts';
import { lapseWarning } from '../messages.ts';
import { holdsStock } from '../rules.ts';
import { useScene } from '../scene.ts';
import { orderStage, orderWords, titleOf, toneOf } from '../sentences.ts';
import { Card, Confirm, LinkButton } from './controls.tsx';
import { Reduce } from './reduce.tsx';
import { Timer, useSecondsUntil } from './time.tsx';

/** The newest order and all that still matter. The rest are folded away. */
export function Orders({ orders }: { orders: readonly Order[] }): VNode {
  const { say, buyer } = useScene();
  const matters = (order: Order): boolean =>
    order === orders[0] || holdsStock(order) || order.status === 'REFUND_DUE' || order.id === buyer.spotlight?.id;
  const card = (order: Order): VNode => <OrderCard key={order.id} order={order} />;
  const earlier = orders.filter((order) => !matters(order));
  return (
    <>
      {orders.filter(matters).map(card)}
      {earlier.length > 0 && (
        <details class="earlier">
          <summary>{say.earlierOrders(earlier.length)}</summary>
          {earlier.map(card)}
        </details>
      )}
    </>
  );
}

function OrderCard({ order }: { order: Order }): VNode {
  const scene = useScene();
  const { say, locale, visit } = scene;
  useSecondsUntil(order.status === 'UNPAID' ? order.payBy : undefined);
  const stage = orderStage(scene, order);
  const warning = lapseWarning(scene);
  return (
    <Card id={order.id} tone={toneOf(stage)} words={orderWords(scene, order)}>
      <div class="details">
        {order.lines.map(({ sku, quantity, refundedQuantity, amount }) => (
          <p class="figure" key={sku}>
            <span class="goods">
              <bdi>{titleOf(scene, sku)}</bdi> × {quantity}
              {order.status === 'PAID' && refundedQuantity > 0 && ` (${say.partlyRefunded(refundedQuantity)})`}
            </span>{' '}
            <b>{formatMoney(amount, order.currency, locale)}</b>
          </p>
        ))}
        {order.lines.length > 1 && (
          <p class="figure total">
            <span>{say.total}</span> <b>{formatMoney(order.amount, order.currency, locale)}</b>
          </p>
        )}
        {stage === 'UNPAID' && <Timer label={say.timeToPay} time={order.payBy} />}
        <p class="reference">
          {say.orderNumber} <code>{order.id}</code>
        </p>
      </div>
      {stage === 'UNPAID' && (
        <footer>
          {order.checkoutUrl && <LinkButton href={order.checkoutUrl}>{say.checkout}</LinkButton>}
          {visit && (
            <Confirm words={say.cancel} warning={warning && say.lastCancel} onYes={() => visit.cancel(order.id)} />
          )}
          {visit && sellsBaskets(scene.sale) && order.quantity > 1 && <Reduce key={order.version} order={order} />}
        </footer>
      )}
      {stage === 'UNPAID' && warning && <p class="remark">{warning}</p>}
    </Card>
  );
}
