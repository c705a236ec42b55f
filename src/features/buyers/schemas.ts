import Type, { type Static } from 'typebox';
import { Named, OpaqueId, OrNull, SaleId, Time } from '../../api/common.ts';
import { Order, OrderDetail } from '../../api/orders.ts';
import { Entrant } from '../entrants/schemas.ts';
import { RequestReport } from '../requests/schemas.ts';

/** Of each list in an export. */
export const MAX_EXPORTED = 10_000;

export const BuyerParams = Type.Object({ id: OpaqueId });

const BuyerHolding = Named('BuyerHolding', { saleId: SaleId, units: Type.Integer(), lapses: Type.Integer() });
const BuyerRedemption = Named('BuyerRedemption', { saleId: SaleId, redeemedAt: Time });
const BuyerDelivery = Named('BuyerDelivery', { eventId: Type.String(), type: Type.String(), saleId: SaleId });
const BuyerActivity = Named('BuyerActivity', { at: Time, action: Type.String(), saleId: OrNull(SaleId) });

export const BuyerExport = Named('BuyerExport', {
  buyerId: OpaqueId,
  orders: Type.Array(OrderDetail),
  requests: Type.Array(RequestReport, { description: 'Purchases that are processing or have failed.' }),
  places: Type.Array(Entrant),
  holdings: Type.Array(BuyerHolding, { description: "What counts against the buyer's limits in each sale." }),
  redemptions: Type.Array(BuyerRedemption, { description: 'The uses of access codes, without the codes.' }),
  lostOrders: Type.Array(Order, { description: 'What Redis knew and the ledger had lost, from a quarantine.' }),
  deliveries: Type.Array(BuyerDelivery, { description: 'Events that a webhook has not accepted.' }),
  blocked: Type.Boolean(),
  activity: Type.Array(BuyerActivity, { description: "Operators' changes that name the buyer." }),
  complete: Type.Boolean({ description: `False if Redis did not answer, or a list was cut at ${MAX_EXPORTED}.` }),
});
export type BuyerExport = Static<typeof BuyerExport>;

export const ErasureReport = Named('ErasureReport', {
  pseudonym: Type.String({ description: "It stands where the buyer's id stood." }),
  sales: Type.Array(SaleId, { description: 'The sales that the buyer was erased from.' }),
  filesCleared: Type.Boolean({ description: "False while SQLite's files wait for a quiet time to be rewritten." }),
  copies: Type.Array(Type.String(), {
    description: "SQLite's copies from before an upgrade, in the data folder. They may still have the id.",
  }),
});
export type ErasureReport = Static<typeof ErasureReport>;
