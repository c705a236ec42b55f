import Type, { type Static } from 'typebox';
import { LIMITS } from '../sale/limits.ts';
import { SALE_STATES } from '../sale/model.ts';
import { Exact, Metadata, Named, OneOf, OpaqueId, SaleId, Time, Whole } from './common.ts';
import { DrawState } from './draws.ts';

const Title = Type.String({ format: 'prose', minLength: 1, maxLength: LIMITS.titleLength });
const Description = Type.String({ format: 'prose', maxLength: LIMITS.descriptionLength });
const Limit = Whole(1, LIMITS.stock);

const Stock = Whole(0, LIMITS.stock, 'The total ever offered. Raising it is a restock.');
const LinesPerOrder = Type.Optional(Whole(1, LIMITS.linesPerOrder, 'Different SKUs in one order. The default is 1.'));

const Mode = OneOf(['first-come', 'draw']);

const Slots = Type.Optional(
  Type.Array(Exact({ id: OpaqueId, title: Type.Optional(Title), startsAt: Time, endsAt: Time }, 'Slot'), {
    maxItems: LIMITS.slotsPerSale,
    description: "Parts of the sale's time, such as a day's rounds. They may overlap.",
  }),
);

const publicItem = {
  sku: OpaqueId,
  title: Title,
  description: Type.Optional(Description),
  imageUrl: Type.Optional(Type.String({ format: 'web-url' })),
  price: Whole(0, LIMITS.price, 'In minor units: 9900 is 99.00 CNY.'),
  stock: Type.Optional(Stock),
  limitPerBuyer: Type.Optional(Limit),
  requires: Type.Optional(
    Type.Array(OpaqueId, {
      minItems: 1,
      maxItems: LIMITS.requiresPerItem,
      description: 'It is sold only in an order with one of these SKUs.',
    }),
  ),
  slot: Type.Optional(Type.String({ format: 'opaque-id', description: 'The id of the only slot in which it sells.' })),
  codeOnly: Type.Optional(Type.Boolean({ description: 'Only for buyers who have redeemed an access code.' })),
  originalPrice: Type.Optional(Whole(0, LIMITS.price, 'The usual price, shown struck through. At least `price`.')),
};

const ItemInput = Exact({
  ...publicItem,
  pools: Type.Optional(
    Type.Array(OpaqueId, {
      maxItems: LIMITS.poolsPerItem,
      description: 'The ids of the pools that each unit is also taken from. With one, `stock` may be left out.',
    }),
  ),
  metadata: Type.Optional(Metadata),
});

const PoolInput = Exact({ id: OpaqueId, title: Type.Optional(Title), stock: Stock }, 'Pool');

const required = {
  title: Title,
  description: Type.Optional(Description),
  startsAt: Time,
  endsAt: Time,
  currency: Type.String({ pattern: '^[A-Z]{3}$', description: 'an ISO 4217 code in capitals, such as CNY' }),
};

const RequirePayment = Type.Boolean({ description: 'With `false`, an order is `PAID` when it is made.' });

const defaulted = Type.Object({
  limitPerBuyer: Limit,
  lapsesPerBuyer: Limit,
  paymentWindowSeconds: Whole(1, LIMITS.windowSeconds),
  paymentGraceSeconds: Whole(0, LIMITS.windowSeconds),
  visibility: OneOf(['draft', 'unlisted', 'public']),
  showStock: Type.Boolean({ description: 'Whether buyers see how many units are left.' }),
  waitlist: Type.Boolean({
    description: 'Whether buyers may wait in line once it is sold out. A draw always has a line.',
  }),
  mode: Mode,
  requirePayment: RequirePayment,
});

export const SALE_DEFAULTS: Static<typeof defaulted> = {
  limitPerBuyer: 1,
  lapsesPerBuyer: 3,
  paymentWindowSeconds: 900,
  paymentGraceSeconds: 60,
  visibility: 'unlisted',
  showStock: true,
  waitlist: false,
  mode: 'first-come',
  requirePayment: true,
};

const claimRule = {
  claim: Type.String({ format: 'opaque-id', description: "The name of a claim in the buyer's JWT." }),
  oneOf: Type.Optional(
    Type.Array(Type.Unsafe<string | number | boolean>({ type: ['string', 'number', 'boolean'], maxLength: 255 }), {
      minItems: 1,
      maxItems: 100,
      description: 'The values that qualify. Without it, the claim must be `true`.',
    }),
  ),
};

const Beacon = Type.Optional(OneOf(['drand']));

const LoginUrl = Type.Optional(
  Type.String({ format: 'login-url', description: 'Where the storefront sends a buyer who is not logged in.' }),
);

export const AdmitPerMinute = Whole(1, 6_000_000, 'How many buyers the waiting room lets through.');
const Room = Type.Optional(Exact({ opensAt: Time, admitPerMinute: AdmitPerMinute }, 'Room'));

const optional = {
  linesPerOrder: LinesPerOrder,
  limitBy: Type.Optional(
    Type.Array(OpaqueId, {
      maxItems: LIMITS.limitByClaims,
      description: 'JWT claims. Accounts that share a value of one share the limits.',
    }),
  ),
  slots: Slots,
  room: Room,
  loginUrl: LoginUrl,
  drawAt: Type.Optional(Time),
  entriesCloseAt: Type.Optional(Time),
  lineClosesAt: Type.Optional(Time),
  beacon: Beacon,
  ordersPerMinute: Type.Optional(Whole(1, 6_000_000, 'The fastest that the line is served.')),
  eligibility: Type.Optional(Exact(claimRule, 'Eligibility')),
  presale: Type.Optional(Exact({ ...claimRule, startsAt: Time }, 'Presale')),
  checkoutUrl: Type.Optional(Type.String({ format: 'checkout-url' })),
  metadata: Type.Optional(Metadata),
};

/** A sale's whole definition, as an operator writes it. */
export const SaleInput = Exact({
  ...required,
  ...Type.Partial(defaulted).properties,
  ...optional,
  pools: Type.Optional(
    Type.Array(PoolInput, { maxItems: LIMITS.poolsPerSale, description: 'Stock that items share.' }),
  ),
  items: Type.Array(ItemInput, { minItems: 1, maxItems: LIMITS.itemsPerSale }),
});
export type SaleInput = Static<typeof SaleInput>;

const State = OneOf(SALE_STATES);
const Count = Type.Integer();

const counts = {
  available: Type.Integer({ description: "For an item, the least of its own stock's and its pools'." }),
  unpaid: Count,
  paid: Count,
  writtenOff: Count,
  kept: Type.Integer({ description: 'Of the available units, those off sale for the line.' }),
};

const cancelled = Type.Optional(Type.Boolean({ description: 'The shop has cancelled the item, for good.' }));

export const AdminSale = Named('AdminSale', {
  id: SaleId,
  revision: Type.Integer(),
  state: State,
  paused: Type.Boolean(),
  plannedEndsAt: Type.Optional(Type.String({ format: 'date-time', description: 'Only if the sale was ended early.' })),
  waiting: Type.Integer({ description: 'Places in the line.' }),
  draw: Type.Optional(DrawState),
  serverTime: Time,
  ...required,
  ...defaulted.properties,
  ...optional,
  pools: Type.Optional(Type.Array(Named('AdminPool', { ...PoolInput.properties, ...counts }))),
  items: Type.Array(Named('AdminItem', { ...ItemInput.properties, ...counts, cancelled })),
});
export type AdminSale = Static<typeof AdminSale>;

/** A sale as buyers see it. */
export const PublicSale = Named('PublicSale', {
  id: SaleId,
  state: State,
  serverTime: Time,
  ...required,
  limitPerBuyer: Limit,
  linesPerOrder: LinesPerOrder,
  paymentWindowSeconds: Count,
  requirePayment: RequirePayment,
  mode: Mode,
  waitlist: Type.Boolean(),
  drawAt: Type.Optional(Time),
  entriesCloseAt: Type.Optional(Time),
  lineClosesAt: Type.Optional(Time),
  beacon: Beacon,
  draw: Type.Optional(DrawState),
  loginUrl: LoginUrl,
  slots: Slots,
  presaleStartsAt: Type.Optional(Time),
  room: Room,
  limitBy: Type.Optional(Type.Array(Type.String(), { description: "The claims that a buyer's JWT must have." })),
  restricted: Type.Boolean({ description: 'Whether only some buyers are eligible.' }),
  items: Type.Array(
    Named('PublicItem', {
      ...publicItem,
      stock: Type.Optional(Count),
      available: Type.Optional(Type.Integer({ description: 'Left out, with `stock`, if the sale hides its stock.' })),
      soldOut: Type.Boolean(),
      cancelled,
    }),
  ),
});
export type PublicSale = Static<typeof PublicSale>;

export const AuditReport = Named('AuditReport', {
  ok: Type.Boolean(),
  pending: Type.Integer({ description: 'Reservations that the ledger has not yet answered.' }),
  findings: Type.Array(Type.Object({ code: Type.String(), detail: Type.String() })),
});
export type AuditReport = Static<typeof AuditReport>;
