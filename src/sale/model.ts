// Times are milliseconds since the epoch, and money is in minor units.

import type { DrawBeacon, DrawHead } from './line/beacon.ts';

export type Visibility = 'draft' | 'unlisted' | 'public';

/** A claim that a buyer's JWT must have: one of these values, or `true` if none is given. */
export interface ClaimRule {
  claim: string;
  oneOf?: (string | number | boolean)[];
}

/** Values are compared strictly, so the text "false" is no membership. A claim that is a list needs one match. */
export function meets(claims: Readonly<Record<string, unknown>>, { claim, oneOf = [true] }: ClaimRule): boolean {
  const value = claims[claim];
  return oneOf.some((wanted) => wanted === value || (Array.isArray(value) && value.includes(wanted)));
}

/** The shop's own text pairs, which buyers never see. */
export type Metadata = Record<string, string>;

/** A part of a sale's time, outside which its items do not sell. slots.ts has the rules. */
export interface Slot {
  id: string;
  title?: string;
  startsAt: number;
  endsAt: number;
}

export interface RoomTerms {
  opensAt: number;
  admitPerMinute: number;
}

/** What an operator says about a sale, apart from its items. */
export interface Terms {
  title: string;
  description?: string;
  startsAt: number;
  endsAt: number;
  currency: string;
  limitPerBuyer: number;
  lapsesPerBuyer: number;
  paymentWindowSeconds: number;
  paymentGraceSeconds: number;
  visibility: Visibility;
  showStock: boolean;
  waitlist: boolean;
  mode: 'first-come' | 'draw';
  drawAt?: number;
  /** Absent means `drawAt`. */
  entriesCloseAt?: number;
  /** Absent means the sale's end. */
  lineClosesAt?: number;
  beacon?: 'drand';
  ordersPerMinute?: number;
  checkoutUrl?: string;
  loginUrl?: string;
  eligibility?: ClaimRule;
  presale?: ClaimRule & { startsAt: number };
  slots?: Slot[];
  room?: RoomTerms;
  /** Different SKUs in one order. Absent means 1. */
  linesPerOrder?: number;
  /** JWT claims. The accounts that share a value of one are one person, and share the limits. */
  limitBy?: string[];
  /** Absent if orders must be paid. */
  requirePayment?: false;
  metadata?: Metadata;
  /** A throwaway sale with buyers of its own, whose events the shop never hears. No definition can say this. */
  rehearsal?: true;
}

export interface ItemTerms {
  sku: string;
  title: string;
  description?: string;
  imageUrl?: string;
  price: number;
  /** Absent if only its pools limit it. */
  stock?: number;
  limitPerBuyer?: number;
  /** The ids of the pools that it takes from too. */
  pools?: string[];
  /** It is sold only in an order with one of these SKUs. */
  requires?: string[];
  /** Only buyers who have redeemed an access code may buy it, or wait for it. */
  codeOnly?: true;
  originalPrice?: number;
  /** The id of one of the sale's slots. */
  slot?: string;
  metadata?: Metadata;
  /** The shop has cancelled it, for good. No definition can say this, or take it back. */
  cancelled?: true;
}

/** Stock that items share. */
export interface PoolTerms {
  id: string;
  title?: string;
  stock: number;
}

export interface Definition {
  terms: Terms;
  items: ItemTerms[];
  pools?: PoolTerms[];
}

export interface Draw {
  /** `open` takes entries, `closed` is being shuffled, and `drawn` has its order for good. */
  stage: 'open' | 'closed' | 'drawn';
  /** Secret until drawn. */
  seed: string;
  seedHash: string;
  beacon?: DrawBeacon;
  /** Only with a beacon, from shortly after the draw has closed. */
  head?: DrawHead;
}

/** An operator ended the sale before its planned end. The planned times stay in its terms. */
export interface EarlyEnd {
  at: number;
}

export interface Sale {
  id: string;
  /** Rises with each edit, pause and resume, and each stage of a draw. */
  revision: number;
  paused: boolean;
  terms: Terms;
  draw?: Draw | undefined;
  earlyEnd?: EarlyEnd | undefined;
  /** Shuffles the waiting room. Secret until the start. */
  roomSeed?: string | undefined;
  /** When the sale first got a room. It tells this room from that of a deleted sale with the same id. */
  roomMadeAt?: number | undefined;
  archivedAt?: number | undefined;
  /** When an earlier sale with this id was deleted. What was issued before then belongs to that sale. */
  reusedAfter?: number | undefined;
}

/** Like the id, but it differs between a deleted sale and a later one with the same id. */
export function uniqueIdOf({ id, reusedAfter }: Sale): string {
  return reusedAfter === undefined ? id : `${id}~${reusedAfter}`;
}

/** Units that are not available, by the reason. */
export interface Taken {
  unpaid: number;
  paid: number;
  writtenOff: number;
}

/** The line's claims on a counter. All of them are parts of `available`, not units beside it. */
export interface Claims {
  /** The units that waiting places would take, if each got an item that takes from it. */
  wanted: number;
  /** Off sale, for the line alone. */
  kept: number;
  /** Of the kept units, those that the draw gave to a particular place. */
  allotted: number;
  /** Just taken off sale for the line. The gate may have reserved them first, so they are not yet kept. */
  recalled: number;
}

export const NO_CLAIMS: Claims = { wanted: 0, kept: 0, allotted: 0, recalled: 0 };

/** An item's own stock, or a pool. counters.ts has what they share. */
export interface Counter<T = ItemTerms | PoolTerms> extends Taken, Claims {
  terms: T;
  /** Where it stands in the definition, with the pools after the items. */
  ordinal: number;
  available: number;
  /** The lines that orders have for it, whatever their status. */
  orders: number;
}

export type Item = Counter<ItemTerms>;
export type Pool = Counter<PoolTerms>;

export interface SaleWithItems extends Sale {
  items: readonly Item[];
}

const itemsBySku = new WeakMap<SaleWithItems, Map<string, ItemTerms>>();

/** A sale can have thousands of items, so each copy of it gets an index when it is first asked. */
export function itemTermsIn(sale: SaleWithItems, sku: string): ItemTerms | undefined {
  if (!itemsBySku.has(sale)) itemsBySku.set(sale, new Map(sale.items.map(({ terms }) => [terms.sku, terms])));
  return itemsBySku.get(sale)?.get(sku);
}

/** What counts against one holder's limits in one sale. */
export interface Holding {
  units: ReadonlyMap<string, number>;
  lapses: number;
}

export const NO_HOLDING: Holding = { units: new Map(), lapses: 0 };

/** Those whose limits a request or a place counts against. */
export interface Holders {
  buyerId: string;
  /** One name for each claim in the sale's `limitBy`. It is a keyed hash, never the claim's value. */
  persons?: readonly string[] | undefined;
}

export interface RequestLine {
  sku: string;
  quantity: number;
}

export interface OrderLine extends RequestLine {
  unitPrice: number;
  refundedQuantity: number;
}

export interface RecordedLine extends OrderLine {
  writtenOff: number;
}

export interface Request extends Holders {
  id: string;
  /** At least one, and each for another SKU. The request gets all of them or none. */
  lines: readonly RequestLine[];
  /** Empty when the buyer named none. */
  channel: string;
  /** A W3C `traceparent`, or empty when the caller sent none. */
  trace: string;
}

export const ORDER_STATUSES = ['UNPAID', 'PAID', 'CANCELLED', 'EXPIRED', 'REFUND_DUE', 'REFUNDED'] as const;
export type OrderStatus = (typeof ORDER_STATUSES)[number];

export interface Payment {
  paymentId: string;
  amount: number;
  applied: boolean;
  receivedAt: number;
  /** Why it was not applied. */
  code?: 'already_paid' | 'amount_mismatch';
  /** It was not applied, and the shop has given the money back. */
  returned?: true;
}

/** An order as the journal, the gate and buyers know it. */
export interface Order extends Request {
  status: OrderStatus;
  version: number;
  lines: readonly OrderLine[];
  currency: string;
  createdAt: number;
  payBy: number;
  payments: readonly Payment[];
  /** Once it was reduced: what its request asked for. A copy of that request must still find the order. */
  asked?: readonly RequestLine[] | undefined;
  /** What the shop kept of the price of the refunded units. */
  fees?: number | undefined;
}

/** Units that the shop has taken back, and the money that it returned for them. */
export interface RefundRecord {
  refundId: string;
  lines: readonly RequestLine[];
  amount: number;
  /** What the shop kept of the units' price. */
  fee: number;
  restock: boolean;
}

/** False for an unpaid order, and for every order of a sale that requires no payment. */
export function tookMoney(order: { payments: readonly Pick<Payment, 'applied'>[] }): boolean {
  return order.payments.some((payment) => payment.applied);
}

/** The actor of what a buyer does. No API key can have this name. */
export const BUYER = 'buyer';

/** One thing done to an order after it was made. */
export interface Step {
  type: string;
  at: number;
  actor: string;
  paymentId?: string;
  refundId?: string;
  amount?: number;
  quantity?: number;
  /** What a reduction kept, or what a refund took from a basket. */
  lines?: readonly RequestLine[];
  fee?: number;
  restock?: boolean;
  /** On `order.paid`: the order was due a refund, and the shop chose to fill it. */
  reinstated?: boolean;
  payBy?: number;
  code?: string;
  /** Why the shop cancelled the order's sale, or one of its items. */
  reason?: string;
}

/** An order with what only the ledger needs. */
export interface OrderRecord extends Order {
  /** When an unpaid order gives its units back: `payBy` and the grace. */
  expiresAt: number;
  lines: readonly RecordedLine[];
  steps: readonly Step[];
}

/** A request that the gate admitted and the ledger turned down. */
export interface Failure extends Request {
  status: 'FAILED';
  code: string;
  createdAt: number;
  /** The database rejected the request's other fields, so they are blank. Whoever knows the id gets this result. */
  idOnly?: true;
}

/** The end of a request. Once stored it is the answer to every copy of that request. */
export type Result = Order | Failure;
export type ResultRecord = OrderRecord | Failure;

export const SALE_STATES = ['SCHEDULED', 'OPEN', 'PAUSED', 'ENDED', 'ARCHIVED'] as const;
export type SaleState = (typeof SALE_STATES)[number];
/** For selling, an archived sale has simply ended. */
export type SellingState = Exclude<SaleState, 'ARCHIVED'>;

/** When the sale opens: for buyers of the presale if `early`, else for everyone. */
export function opensAt(terms: Terms, early: boolean): number {
  return early ? (terms.presale?.startsAt ?? terms.startsAt) : terms.startsAt;
}

/** When the sale ends or ended. Use this rather than `terms.endsAt`, which is only the planned end. */
export function endOf({ terms, earlyEnd }: Sale): number {
  return earlyEnd?.at ?? terms.endsAt;
}

/** From this time the line serves nobody but a draw's winners, and units that come free go on sale. */
export function lineEndOf(sale: Sale): number {
  return Math.min(endOf(sale), sale.terms.lineClosesAt ?? Number.POSITIVE_INFINITY);
}

export function saleState(sale: Sale, now: number, early = false): SellingState {
  if (now >= endOf(sale)) return 'ENDED';
  if (sale.paused) return 'PAUSED';
  return now < opensAt(sale.terms, early) ? 'SCHEDULED' : 'OPEN';
}

/** The state that the API shows. `allPaused` is the live setting that pauses every sale. */
export function shownState(sale: Sale, allPaused: boolean, now: number): SaleState {
  if (sale.archivedAt !== undefined) return 'ARCHIVED';
  return saleState(allPaused ? { ...sale, paused: true } : sale, now);
}

/** A sale that was ended before its start keeps its seed secret, as it may be taken up again. */
export function roomSeedIsPublic(sale: Sale, now: number): boolean {
  return Math.min(now, endOf(sale)) >= sale.terms.startsAt;
}

/** A sale that ends before the time of its draw is never drawn. */
export function drawCalledOff(sale: Sale): boolean {
  return sale.draw?.stage === 'open' && (sale.terms.drawAt ?? 0) > endOf(sale);
}

export function taken(counter: Counter | undefined): number {
  return counter === undefined ? 0 : counter.unpaid + counter.paid + counter.writtenOff;
}

/** The units that anybody may buy. */
export function onSale(counter: Counter): number {
  return counter.available - counter.kept - counter.recalled;
}

/** Until a draw is drawn, nothing of its sale can be bought. */
export function awaitsDraw({ draw }: Sale): boolean {
  return draw !== undefined && draw.stage !== 'drawn';
}

export function unitsHeld(holding: Holding): number {
  let total = 0;
  for (const units of holding.units.values()) total += units;
  return total;
}
