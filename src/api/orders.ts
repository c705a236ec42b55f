import Type, { type Static } from 'typebox';
import { LIMITS } from '../sale/limits.ts';
import { ORDER_STATUSES } from '../sale/model.ts';
import {
  Exact,
  Metadata,
  Named,
  Next,
  OneOf,
  OpaqueId,
  OrNull,
  Problem,
  Quantity,
  RequestId,
  SaleId,
  Time,
  Whole,
} from './common.ts';

export const OrderStatus = OneOf(ORDER_STATUSES);

const Payment = Named('Payment', {
  paymentId: OpaqueId,
  amount: Type.Integer(),
  applied: Type.Boolean(),
  receivedAt: Time,
  code: Type.Optional(Type.String({ description: 'Why it was not applied.' })),
  returned: Type.Optional(Type.Boolean({ description: 'It was not applied, and the shop has given it back.' })),
});

export const Line = Exact({ sku: OpaqueId, quantity: Quantity }, 'Line');
const MAX_LINES = 2 * LIMITS.linesPerOrder;

const OrderLine = Named('OrderLine', {
  sku: OpaqueId,
  quantity: Quantity,
  refundedQuantity: Type.Integer(),
  unitPrice: Type.Integer(),
  amount: Type.Integer(),
  metadata: Type.Optional(Metadata),
});

export const Order = Named('Order', {
  id: RequestId,
  version: Type.Integer({ description: 'Rises with each change.' }),
  saleId: SaleId,
  buyerId: OpaqueId,
  sku: OrNull(Type.String({ description: 'Null if the order has several lines, and so is `unitPrice`.' })),
  quantity: Quantity,
  refundedQuantity: Type.Integer(),
  unitPrice: OrNull(Type.Integer()),
  amount: Type.Integer({ description: 'The goods alone, in minor units.' }),
  refundedAmount: Type.Integer({ description: 'The money that refunds have returned.' }),
  lines: Type.Array(OrderLine),
  currency: Type.String(),
  channel: OrNull(Type.String()),
  status: OrderStatus,
  createdAt: Time,
  payBy: Time,
  checkoutUrl: OrNull(Type.String()),
  payments: Type.Array(Payment),
});
export type Order = Static<typeof Order>;

export const OrderList = Named('OrderList', {
  orders: Type.Array(Order),
  lapsesLeft: Type.Optional(
    Type.Integer({ description: 'With `saleId`: after this many more lapses, the buyer can no longer order.' }),
  ),
});
export type OrderList = Static<typeof OrderList>;
export const OrderPage = Named('OrderPage', { orders: Type.Array(Order), next: Next });
export type OrderPage = Static<typeof OrderPage>;

const Fee = Type.Integer({ description: "What the shop kept of the refunded units' price." });

export const Refund = Named('Refund', {
  refundId: OpaqueId,
  lines: Type.Array(Line),
  amount: Type.Integer({ description: 'The money returned.' }),
  fee: Fee,
  restock: Type.Boolean(),
});
export type Refund = Static<typeof Refund>;

const Step = Named('OrderStep', {
  type: Type.String({ description: 'The type of the event, such as `order.paid`.' }),
  at: Time,
  actor: Type.String({ description: '`buyer`, `scheduler`, `admin` (the master key) or `key:<name>`.' }),
  paymentId: Type.Optional(OpaqueId),
  refundId: Type.Optional(OpaqueId),
  amount: Type.Optional(Type.Integer()),
  quantity: Type.Optional(Quantity),
  lines: Type.Optional(Type.Array(Line)),
  fee: Type.Optional(Fee),
  restock: Type.Optional(Type.Boolean()),
  reinstated: Type.Optional(Type.Boolean()),
  payBy: Type.Optional(Time),
  code: Type.Optional(Type.String()),
  reason: Type.Optional(Type.String({ description: 'Why the shop cancelled the sale or the item.' })),
});

export const OrderDetail = Named('OrderDetail', {
  ...Order.properties,
  traceId: Type.String(),
  timeline: Type.Array(Step),
});
export type OrderDetail = Static<typeof OrderDetail>;

export const PayInput = Exact({
  paymentId: OpaqueId,
  amount: Type.Optional(Whole(0, Number.MAX_SAFE_INTEGER, 'What was paid for the goods. Checked against the order.')),
});
export type PayInput = Static<typeof PayInput>;

const OrderId = Type.String({ maxLength: LIMITS.idBytes });

export const PayManyInput = Exact({
  payments: Type.Array(Exact({ orderId: OrderId, ...PayInput.properties }), { maxItems: LIMITS.page }),
});
export type OrderPayment = Static<typeof PayManyInput>['payments'][number];

const PayResult = Named(
  'PayResult',
  { orderId: OrderId, paymentId: OpaqueId, order: Type.Optional(Order), problem: Type.Optional(Problem) },
  { description: 'Has either the `order` or the `problem` that a call for this payment alone would have given.' },
);
export type PayResult = Static<typeof PayResult>;

export const PayResults = Named('PayResults', { results: Type.Array(PayResult) });

export const ReturnInput = Exact({ paymentId: OpaqueId });

export const ExtendInput = Exact({ payBy: Time });

export const ReduceInput = Exact(
  {
    lines: Type.Array(Exact({ sku: OpaqueId, quantity: Whole(0, LIMITS.quantity) }), {
      minItems: 1,
      maxItems: MAX_LINES,
      description: 'What to keep. A line that is left out, or has the quantity 0, is given back.',
    }),
  },
  'ReduceOrder',
);
export type ReduceInput = Static<typeof ReduceInput>;

export const RefundInput = Exact({
  refundId: OpaqueId,
  restock: Type.Boolean({ description: 'Whether the units go back on sale. If not, they are written off.' }),
  quantity: Type.Optional(Quantity),
  lines: Type.Optional(
    Type.Array(Line, { minItems: 1, maxItems: MAX_LINES, description: 'In place of `quantity`: the units to refund.' }),
  ),
  amount: Type.Optional(
    Whole(0, Number.MAX_SAFE_INTEGER, "The money returned, if less than the units' price. The rest is a fee."),
  ),
});
export type RefundInput = Static<typeof RefundInput>;

export const Pass = Type.String({ maxLength: 1_000, description: 'From the waiting room, or for an access code.' });

export const TokenInput = Exact({ saleId: SaleId, pass: Type.Optional(Pass) });
export const Token = Named('Token', { token: Type.String(), requestId: RequestId, expiresAt: Time });
export type Token = Static<typeof Token>;

export const PurchaseInput = Exact({
  saleId: SaleId,
  sku: Type.Optional(OpaqueId),
  token: Type.String({ maxLength: 1_000 }),
  quantity: Type.Optional(Quantity),
  lines: Type.Optional(
    Type.Array(Exact({ sku: OpaqueId, quantity: Type.Optional(Quantity) }), {
      minItems: 1,
      maxItems: MAX_LINES,
      description: 'In place of `sku` and `quantity`: all of these, or none. A SKU that is named twice is added up.',
    }),
  ),
  channel: Type.Optional(Type.String({ format: 'channel', description: 'A label kept on the order, such as `app`.' })),
  retry: Type.Optional(Type.Boolean({ description: 'Set on every resend of the same request.' })),
  inDoubt: Type.Optional(
    Type.Boolean({ description: 'Set once an attempt has ended with its outcome unknown. A refusal is then final.' }),
  ),
});
export type PurchaseInput = Static<typeof PurchaseInput>;

export const Result = Named('PurchaseResult', {
  requestId: RequestId,
  status: OneOf(['PROCESSING', 'SUCCESS', 'FAILED']),
  order: Type.Optional(Order),
  code: Type.Optional(Type.String({ description: 'With FAILED: why.' })),
});
export type Result =
  | { requestId: string; status: 'PROCESSING' }
  | { requestId: string; status: 'SUCCESS'; order: Order }
  | { requestId: string; status: 'FAILED'; code: string };

/** What the server sends on a socket. After an `error` it closes with 4000 plus the code's HTTP status. */
export type Pushed =
  { type: 'ready' } | ({ type: 'result' } & Result) | { type: 'error'; code: string; detail: string };
