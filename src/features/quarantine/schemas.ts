import Type, { type Static } from 'typebox';
import {
  Exact,
  Named,
  Next,
  OneOf,
  OpaqueId,
  OrNull,
  Quantity,
  RequestId,
  SaleId,
  Time,
  Whole,
} from '../../api/common.ts';
import { Order, OrderStatus } from '../../api/orders.ts';
import { LIMITS } from '../../sale/limits.ts';

export const QuarantineState = Named('QuarantineState', {
  active: Type.Boolean(),
  reason: OrNull(Type.String({ description: '`history_lost` or `database_moved`.' })),
  since: OrNull(Time),
});
export type QuarantineState =
  | { active: true; reason: 'history_lost' | 'database_moved'; since: string }
  | { active: false; reason: null; since: null };

const LostOrder = Named('LostOrder', {
  ...Order.properties,
  ledgerStatus: OrNull(
    Type.String({ description: 'The status that the ledger has now, or null if it lacks the order.' }),
  ),
});
export type LostOrder = Static<typeof LostOrder>;

export const LostOrderPage = Named('LostOrderPage', { orders: Type.Array(LostOrder), next: Next });
export type LostOrderPage = Static<typeof LostOrderPage>;

const PaymentEntry = Exact({
  paymentId: OpaqueId,
  amount: Whole(0, Number.MAX_SAFE_INTEGER),
  applied: Type.Optional(Type.Boolean({ description: 'False for a payment that was rejected. The default is true.' })),
  receivedAt: Type.Optional(Time),
  code: Type.Optional(OneOf(['already_paid', 'amount_mismatch'])),
  returned: Type.Optional(Type.Literal(true, { description: 'A rejected payment that was given back.' })),
});

const NotRead = Type.Optional(Type.Unknown({ description: 'Allowed so that an order can be sent back as it came.' }));

const LineEntry = Exact({
  sku: OpaqueId,
  quantity: Quantity,
  unitPrice: Type.Optional(Whole(0, LIMITS.price)),
  refundedQuantity: Type.Optional(Whole(0, LIMITS.quantity)),
  amount: NotRead,
  metadata: NotRead,
});

const OrderEntry = Exact({
  id: RequestId,
  saleId: SaleId,
  buyerId: OpaqueId,
  sku: Type.Optional(OrNull(OpaqueId)),
  quantity: Type.Optional(Quantity),
  lines: Type.Optional(
    Type.Array(LineEntry, { minItems: 1, maxItems: LIMITS.linesPerOrder, description: 'Read if there is no `sku`.' }),
  ),
  claims: Type.Optional(
    Type.Unsafe<Record<string, string | number | null>>({
      type: 'object',
      additionalProperties: { type: ['string', 'integer', 'null'] },
      maxProperties: LIMITS.limitByClaims,
      description: "The buyer's values of the sale's `limitBy`, for an order that no gate knew. They are not stored.",
    }),
  ),
  status: OrderStatus,
  payments: Type.Optional(Type.Array(PaymentEntry, { maxItems: LIMITS.stepsPerOrder })),
  version: Type.Optional(Whole(1, 1_000_000)),
  unitPrice: Type.Optional(OrNull(Whole(0, LIMITS.price))),
  currency: Type.Optional(Type.String({ pattern: '^[A-Z]{3}$' })),
  channel: Type.Optional(OrNull(Type.String({ format: 'channel' }))),
  createdAt: Type.Optional(Time),
  payBy: Type.Optional(Time),
  refundedQuantity: Type.Optional(Whole(0, LIMITS.quantity)),
  amount: NotRead,
  refundedAmount: NotRead,
  checkoutUrl: NotRead,
  ledgerStatus: NotRead,
});
export type OrderEntry = Static<typeof OrderEntry>;

export const EntryInput = Exact({ orders: Type.Array(OrderEntry, { maxItems: LIMITS.page }) });

export const EntryReport = Named('EntryReport', {
  entered: Type.Integer({ description: 'Orders that the ledger now has. Those that it had already count too.' }),
  refused: Type.Array(Type.Object({ id: RequestId, code: Type.String(), detail: Type.String() })),
  refundsToRepeat: Type.Array(RequestId, { description: 'Entered orders that had a refund which the ledger lacks.' }),
});
export type EntryReport = Static<typeof EntryReport>;
