import Type, { type Static, type TInteger } from 'typebox';
import { Exact, Named, OneOf, OpaqueId, PageQuery, SaleId, Time } from '../../api/common.ts';
import { OrderStatus } from '../../api/orders.ts';

/** A misspelt filter is an error: ignored, it would show everyone's orders as one buyer's. */
export const OrderSearch = Exact({
  buyerId: Type.Optional(OpaqueId),
  paymentId: Type.Optional(OpaqueId),
  status: Type.Optional(OrderStatus),
  saleId: Type.Optional(SaleId),
  payment: Type.Optional(OneOf(['rejected', 'returned'])),
  ...PageQuery,
});
export type OrderSearch = Static<typeof OrderSearch>;

const Verbatim = Type.Optional(
  Type.Boolean({ description: 'For programs: no byte order mark, and no apostrophes. Not safe in a spreadsheet.' }),
);

export const ExportQuery = Exact({ verbatim: Verbatim, rows: Type.Optional(OneOf(['orders', 'lines'])) });

export const MoneyQuery = Exact({
  from: Type.Optional(Time),
  to: Type.Optional(Time),
  saleId: Type.Optional(SaleId),
  verbatim: Verbatim,
});
export type MoneyQuery = Static<typeof MoneyQuery>;

const Money = (description: string): TInteger => Type.Integer({ description });

const StatusTotal = Named('StatusTotal', {
  orders: Type.Integer(),
  units: Type.Integer({ description: 'As ordered, before refunds.' }),
  amount: Money('As ordered, before refunds.'),
});

export const SaleTotals = Named('SaleTotals', {
  saleId: SaleId,
  currency: Type.String(),
  byStatus: Type.Object({
    UNPAID: StatusTotal,
    PAID: StatusTotal,
    EXPIRED: StatusTotal,
    CANCELLED: StatusTotal,
    REFUND_DUE: StatusTotal,
    REFUNDED: StatusTotal,
  }),
  money: Type.Object(
    {
      received: Money('Every payment recorded, applied or not.'),
      refunded: Money('Returned by the refunds recorded.'),
      refundDue: Money('Paid for orders that got no goods, and not yet refunded.'),
      rejected: Money('Payments that were not applied, returned or not.'),
      toReturn: Money('The part of `rejected` that the shop has yet to return.'),
      net: Money('Paid for goods that buyers keep, and `fees`.'),
      fees: Money('The part of `net` that the shop kept of refunded goods.'),
      unpaid: Money('Awaited for unpaid orders. Not part of `received`.'),
    },
    { description: 'In minor units. received = net + refunded + refundDue + rejected.' },
  ),
});
export type SaleTotals = Static<typeof SaleTotals>;
