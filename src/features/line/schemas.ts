import Type, { type Static } from 'typebox';
import { Exact, Named, OneOf, OpaqueId, OrNull, Quantity, RequestId, SaleId, Time } from '../../api/common.ts';
import { Signed } from '../../api/draws.ts';
import { Pass, PurchaseInput } from '../../api/orders.ts';
import { LIMITS } from '../../sale/limits.ts';

export const JoinInput = Exact({
  saleId: SaleId,
  skus: Type.Array(OpaqueId, {
    minItems: 1,
    maxItems: LIMITS.skusPerPlace,
    uniqueItems: true,
    description: 'The most wanted first. The place gets one of them.',
  }),
  quantity: Type.Optional(Quantity),
  channel: PurchaseInput.properties.channel,
  pass: Type.Optional(Pass),
});
export type JoinInput = Static<typeof JoinInput>;

/** What an entrant keeps, to check the draw against. */
export const Receipt = Named('Receipt', {
  saleId: SaleId,
  seedHash: Type.String(),
  ticket: Type.String({ description: "The place's name in the public proof." }),
  skus: Type.Array(OpaqueId),
  quantity: Quantity,
  removed: Type.Optional(Type.Literal(true, { description: 'The shop removed the place before the draw.' })),
  // The rest is only for a draw with a beacon.
  headHash: Type.Optional(Type.String({ description: 'Once the head is public: its hash.' })),
  ...Type.Partial(Signed).properties,
});
export type Receipt = Static<typeof Receipt>;

export const PLACE_STATUSES = ['ENTERED', 'WAITING', 'WON', 'SERVED', 'LEFT', 'CLOSED', 'REMOVED'] as const;

export const Place = Named('Place', {
  id: RequestId,
  saleId: SaleId,
  skus: Type.Array(OpaqueId),
  quantity: Quantity,
  status: OneOf(PLACE_STATUSES),
  position: OrNull(Type.Integer({ description: 'From 1, while it is WAITING or has WON.' })),
  won: Type.Optional(Type.String({ description: 'While it has WON: the SKU that its order will be for.' })),
  joinedAt: Time,
  receipt: Type.Optional(Receipt),
});
export type Place = Static<typeof Place>;
