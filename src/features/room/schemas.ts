import Type, { type Static } from 'typebox';
import { Exact, Named, OneOf, OrNull, SaleId, Time } from '../../api/common.ts';
import { Pass } from '../../api/orders.ts';
import type { Curve } from '../../client/standing.ts';

const Count = (description: string): ReturnType<typeof Type.Integer> => Type.Integer({ description });
const SoldOut = Type.Boolean({
  description: 'Nothing is left to buy without an access code, now or in a later slot.',
});

export const EnterInput = Exact({ saleId: SaleId, pass: Type.Optional(Pass) });

export const RoomPlace = Named('RoomPlace', {
  pass: Type.String({ description: 'Keep the latest. Sending it back keeps the place.' }),
  admitted: Type.Boolean(),
  position: OrNull(Count('From 1. It is 0 once admitted, and null before the start.')),
  waitSeconds: Count('An estimate. Before the start, the time until the start.'),
  rank: OrNull(Count('Lower goes first. It is null before the start, and for a buyer who skips the room.')),
  turnAt: Type.Optional(Type.String({ description: 'For a buyer who skips the room: the time of admission.' })),
  buyerId: Type.String(),
  soldOut: SoldOut,
});
export type RoomPlace = Static<typeof RoomPlace>;

const shared = {
  saleId: SaleId,
  state: OneOf(['SCHEDULED', 'OPEN', 'PAUSED', 'ENDED']),
  serverTime: Time,
  opensAt: Time,
  startsAt: Time,
  admitPerMinute: Count('The pace that the operator has set.'),
  seedHash: Type.String({ description: 'SHA-256 of the seed.' }),
  seed: OrNull(Type.String({ description: 'Null before the start.' })),
  frontier: Count('Ranks below this one are admitted. It never goes back.'),
  waiting: Count('An estimate, which includes those who have walked away.'),
};

export const PublicRoom = Named('PublicRoom', {
  ...shared,
  crowd: Type.Unsafe<Curve>({
    type: 'array',
    items: { type: 'array', items: { type: 'number' } },
    description: 'Points of a rank and how many buyers have a lower one. Interpolate between them.',
  }),
  placesPerMinute: Count('How fast positions fall. Above the pace if some buyers have walked away.'),
  soldOut: SoldOut,
  waitlist: Type.Boolean({ description: 'Whether admitted buyers may join a line once it is sold out.' }),
});
export type PublicRoom = Static<typeof PublicRoom>;

export const AdminRoom = Named('AdminRoom', {
  ...shared,
  entered: Count('An estimate of all who have entered.'),
  admitted: Count('The buyers who came through at their turn.'),
  admittedLastMinute: Count('The real pace.'),
  movedAt: OrNull(Type.String({ description: 'When a scheduler last took a step. Null before the first.' })),
});
export type AdminRoom = Static<typeof AdminRoom>;
