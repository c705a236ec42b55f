// What an operator can do to an order.
import type { VNode } from 'preact';
import type { OrderDetail, RefundInput } from '../../../src/api/orders.ts';
import type { AdminClient } from '../../../src/client/admin.ts';
import { linesLeft } from '../../../src/sale/basket.ts';
import type { RequestLine } from '../../../src/sale/model.ts';
import { Ask } from '../forms/ask.tsx';
import { type Field, FormError } from '../forms/fields.ts';
import { trimPasted } from '../forms/lists.ts';
import { count, money } from '../money.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { common } from '../words/common.ts';
import { say } from '../words/order.ts';

const USUAL_EXTENSION_MS = 15 * 60_000;

const REFUND_ID: Field = { path: 'refundId', ...say.refundId };
const QUANTITY: Field = { path: 'quantity', label: say.units, kind: 'whole' };
const AMOUNT: Field = { path: 'amount', kind: 'money', optional: true, ...say.amount };
const RESTOCK: Field = { path: 'restock', kind: 'flag', ...say.restock };

interface Props {
  order: OrderDetail;
  done(): void;
}

/** The units typed for each line, by its index. A SKU cannot be a path, because it may hold a dot. */
type ByLine = { units?: Record<number, number> };

function unitFields(lines: readonly RequestLine[]): { fields: Field[]; start: ByLine } {
  return {
    fields: lines.map(({ sku }, index) => ({ path: `units.${index}`, label: say.unitsOf(sku), kind: 'whole' })),
    start: { units: { ...lines.map(({ quantity }) => quantity) } },
  };
}

function typedLines(lines: readonly RequestLine[], { units }: ByLine): RequestLine[] {
  const typed = lines.map(({ sku, quantity: most }, index) => {
    const quantity = units?.[index] ?? 0;
    if (quantity > most) throw new FormError({ [`units.${index}`]: say.atMost(count(most)) });
    return { sku, quantity };
  });
  if (typed.every(({ quantity }) => quantity === 0)) throw new FormError({ 'units.0': say.noUnits });
  return typed.filter(({ quantity }) => quantity > 0);
}

export const stepName = (type: string): string => say.steps[type as keyof typeof say.steps] ?? type;

/** The operator decided about the order as it was shown. If it has changed since, this says how, and throws. */
async function expectUnchanged(admin: AdminClient, order: OrderDetail): Promise<void> {
  const { version, status, timeline } = await admin.order(order.id);
  if (version === order.version) return;
  throw new Error(say.changed(common.states[status], stepName(timeline.at(-1)?.type ?? '')));
}

export function Changes({ order, done }: Props): VNode | null {
  const admin = useAdmin();
  const { id, status } = order;
  const change = (call: () => Promise<unknown>): Promise<unknown> =>
    expectUnchanged(admin, order).then(call).finally(done);

  const cancel = async (): Promise<void> => {
    // The engine also answers with success for an order that has just become due a refund.
    if (!['CANCELLED', 'EXPIRED'].includes((await admin.cancel(id)).status)) await expectUnchanged(admin, order);
  };
  const left = linesLeft(order);
  const byLine = unitFields(left);
  const isBasket = order.lines.length > 1;
  const refund = async ({ units, ...input }: RefundInput & ByLine): Promise<void> => {
    // The engine would answer a repeated id with success, and do nothing.
    if (order.timeline.some((step) => trimPasted(step.refundId ?? '') === input.refundId)) {
      throw new FormError({ refundId: say.recorded });
    }
    await admin.refund(id, isBasket ? { ...input, lines: typedLines(left, { units }) } : input);
  };

  if (status === 'UNPAID') {
    return (
      <>
        <Ask<{ payBy: string }>
          {...say.extend}
          needs="orders"
          fields={[{ path: 'payBy', label: say.payBy, kind: 'time' }]}
          start={{ payBy: new Date(Date.parse(order.payBy) + USUAL_EXTENSION_MS).toISOString() }}
          run={({ payBy }) => change(() => admin.extend(id, payBy))}
        >
          {say.extendAbout(when(order.payBy))}
        </Ask>
        {order.quantity > 1 && (
          <Ask<ByLine>
            {...say.reduce}
            {...byLine}
            needs="orders"
            run={(typed) => change(() => admin.reduce(id, typedLines(left, typed)))}
          >
            {say.reduceAbout}
          </Ask>
        )}
        <Ask {...say.cancel} needs="orders" tone="danger" run={() => change(cancel)}>
          {say.cancelAbout}
        </Ask>
      </>
    );
  }
  if (status !== 'PAID' && status !== 'REFUND_DUE') return null;
  return (
    <>
      {status === 'REFUND_DUE' && (
        <Ask {...say.reinstate} needs="orders" run={() => change(() => admin.reinstate(id))}>
          {say.reinstateAbout}
        </Ask>
      )}
      <Ask<RefundInput & ByLine>
        {...say.refund}
        needs="orders"
        tone="danger"
        currency={order.currency}
        fields={[
          REFUND_ID,
          ...(isBasket ? byLine.fields : [QUANTITY]),
          AMOUNT,
          ...(status === 'PAID' ? [RESTOCK] : []),
        ]}
        start={{ ...(isBasket ? byLine.start : { quantity: order.quantity - order.refundedQuantity }), restock: false }}
        run={(input) => change(() => refund(input))}
      >
        {order.unitPrice === null ? say.basketRefundAbout : say.refundAbout(money(order.unitPrice, order.currency))}
      </Ask>
    </>
  );
}

export function MarkReturned({ order, payment, done }: Props & { payment: OrderDetail['payments'][number] }): VNode {
  const admin = useAdmin();
  const { paymentId, amount } = payment;
  const run = (): Promise<unknown> =>
    expectUnchanged(admin, order)
      .then(() => admin.returnPayment(order.id, paymentId))
      .finally(done);
  return (
    <Ask {...say.markReturned} needs="orders" run={run}>
      {say.returnAbout(money(amount, order.currency), paymentId)}
    </Ask>
  );
}
