import type { DrawBeacon, DrawHead } from './line/beacon.ts';
import type { Place, PlaceRequest } from './line/place.ts';
import type {
  Definition,
  Draw,
  EarlyEnd,
  OrderRecord,
  OrderStatus,
  Payment,
  Request,
  RequestLine,
  ResultRecord,
} from './model.ts';

export type RefusalCode =
  | 'unknown_sale'
  | 'unknown_item'
  | 'unknown_request'
  | 'invalid_token'
  | 'token_reused'
  | 'token_expired'
  | 'not_eligible'
  | 'blocked'
  | 'no_room'
  | 'not_admitted'
  | 'invalid_pass'
  | 'invalid_code'
  | 'rate_limited'
  | 'busy'
  | 'draw_only'
  | 'drawing'
  | 'no_line'
  | 'line_full'
  | 'in_stock'
  | 'already_in_line'
  | 'not_in_line'
  | 'removed'
  | 'not_started'
  | 'ended'
  | 'paused'
  | 'limit_reached'
  | 'requires_item'
  | 'sold_out'
  | 'stock_below_held'
  | 'edit_refused'
  | 'precondition_failed'
  | 'unknown_order'
  | 'invalid_request'
  | 'invalid_state'
  | 'archived'
  | 'already_paid'
  | 'amount_mismatch'
  | 'too_many_changes';

export const LIMIT_KINDS = ['sale', 'item', 'lapses', 'person'] as const;
export type LimitKind = (typeof LIMIT_KINDS)[number];

/** A command that was not carried out, and the rule that it broke. Nothing is stored, except for a refused payment. */
export interface Refusal {
  refused: RefusalCode;
  detail?: string;
  field?: string;
  /** The line at fault, in a basket or with `requires_item`. */
  sku?: string | undefined;
  /** With `limit_reached`: the units that this buyer may still buy. */
  allowance?: number;
  /** With `limit_reached`: the limit that leaves only that allowance. */
  limit?: LimitKind;
  /** With `sold_out`: the units left, fewer than were asked for. */
  available?: number;
  /** With `rate_limited` and `not_admitted`. */
  retryAfterMs?: number;
}

export function isRefusal(value: object): value is Refusal {
  return 'refused' in value;
}

/** A purchase as the gateway passes it on. */
export interface CheckedRequest {
  request: Request;
  /** The gateway's own reason to refuse. A stored result is checked first, so that a winner always gets the order. */
  veto?: RefusalCode | undefined;
  /** The buyer may buy in the presale. */
  early?: boolean | undefined;
}

export interface Buy extends CheckedRequest {
  type: 'buy';
  /** The gate reserved the units: the window and the pause were judged there, and the buyer was told to wait. */
  admitted: boolean;
}

/** Stores a request as `FAILED` unless it has a result, so that no copy of it becomes an order and its units are freed. */
export interface Abandon {
  type: 'abandon';
  request: Request;
  /** The refusal that its buyer is about to get. Without one, the request could not be committed. */
  code?: RefusalCode;
}

/** Like `abandon`, for a request whose fields the database rejects even in a failure. */
export interface AbandonById {
  type: 'abandonById';
  requestId: string;
}

export interface Define {
  type: 'define';
  saleId: string;
  definition: Definition;
  /** A fresh secret, used if this makes the sale a draw. The rules cannot make one themselves. */
  seed?: Pick<Draw, 'seed' | 'seedHash'>;
  /** Used if this gives the draw a beacon. */
  beacon?: Pick<DrawBeacon, 'chain' | 'key'>;
  /** Another fresh secret, used if this gives the sale a waiting room. */
  roomSeed?: string;
  /** Whether the sale's room had begun to admit buyers just before this edit. */
  roomAdmits?: boolean | undefined;
  /** Keeps the sale ended. Without it, the definition's own end applies again. */
  earlyEnd?: EarlyEnd | undefined;
  /** The SKUs that had reservations at the gate just before this edit. Their buyers have acted, but have no order yet. */
  pending?: readonly string[] | undefined;
  /** The revisions that the caller means to replace, `any` existing one, or `none`. */
  expect?: readonly number[] | 'any' | 'none' | undefined;
}

export interface Switch {
  type: 'switch';
  paused: boolean;
}

/** Ends the sale at once, by the ledger's clock. */
export interface End {
  type: 'end';
}

/** Stops selling these items for good. Without `skus` it is all of them, and the sale ends. `withdraw` must follow. */
export interface CancelItems {
  type: 'cancelItems';
  skus?: readonly string[] | undefined;
}

/** Closes an ended sale for good. Its journal and holdings are removed afterwards. */
export interface Archive {
  type: 'archive';
}

interface OnOrder {
  orderId: string;
  /** Who asks: `buyer`, `admin` for the master key, or `key:` and the name of an API key. */
  actor: string;
}

export interface Pay extends OnOrder {
  type: 'pay';
  paymentId: string;
  /** Checked against the order if given. */
  amount?: number | undefined;
}

export interface Reinstate extends OnOrder {
  type: 'reinstate';
}

export interface Cancel extends OnOrder {
  type: 'cancel';
  /** Who the buyer is, when the actor is one. */
  buyerId?: string;
}

export interface Extend extends OnOrder {
  type: 'extend';
  payBy: number;
}

export interface Reduce extends OnOrder {
  type: 'reduce';
  /** What to keep. At least one, and each for another SKU. */
  lines: readonly RequestLine[];
  /** Who the buyer is, when the actor is one. */
  buyerId?: string;
}

export interface Refund extends OnOrder {
  type: 'refund';
  refundId: string;
  restock: boolean;
  /** Each for another SKU. Without these or `quantity`, all that is not yet refunded. */
  lines?: readonly RequestLine[] | undefined;
  quantity?: number | undefined;
  /** The money returned. It is the price of the units, unless given. */
  amount?: number | undefined;
}

export interface ReturnPayment extends OnOrder {
  type: 'returnPayment';
  paymentId: string;
}

/** Takes its units from an order that holds a cancelled item. */
export interface Withdraw extends OnOrder {
  type: 'withdraw';
  reason: string;
}

export interface Expire {
  type: 'expire';
  orderId: string;
}

/** Brings an order to the state that it had before the ledger lost commits. What is not given comes from the sale. */
export interface Reenter {
  type: 'reenter';
  actor: string;
  request: Request;
  /** What the request asked for, if the order was reduced. */
  asked?: readonly RequestLine[] | undefined;
  status: OrderStatus;
  payments: readonly (Omit<Payment, 'receivedAt'> & { receivedAt?: number })[];
  version?: number | undefined;
  /** By SKU. */
  unitPrices?: ReadonlyMap<string, number | undefined> | undefined;
  currency?: string | undefined;
  createdAt?: number | undefined;
  payBy?: number | undefined;
}

export interface Join extends Pick<CheckedRequest, 'veto' | 'early'> {
  type: 'join';
  placeRequest: PlaceRequest;
  /** The gate has reserved all the units that the ledger still sees on sale. */
  soldOutAtGate?: boolean;
}

export interface Leave {
  type: 'leave';
  buyerId: string;
}

/** The shop takes these buyers' places out of the line. */
export interface Remove {
  type: 'remove';
  buyerIds: readonly string[];
  reason: string;
}

export interface Removal {
  removed: number;
  alreadyRemoved: number;
  /** The buyers who never had a place. */
  unmatched: string[];
  /** The buyers whose place was served, left or closed. */
  notWaiting: string[];
}

/** The gate's reservations, read after the line's `recalls` had this value. A counter that is missing counts as all reserved. */
export interface GateReservations {
  recalls: number;
  reserved: ReadonlyMap<string, number>;
}

export interface Serve {
  type: 'serve';
  /** Needed only while units are recalled. */
  atGate?: GateReservations | 'no gate' | undefined;
}

/** One step of closing the places that were still waiting when the line ended. */
export interface CloseLine {
  type: 'closeLine';
}

export interface CloseDraw {
  type: 'closeDraw';
}

export interface PublishHead {
  type: 'publishHead';
  head: DrawHead;
}

/** The sender has checked that this is the round's signature. */
export interface TakeRound {
  type: 'takeRound';
  round: number;
  signature: string;
}

export interface FinishDraw {
  type: 'finishDraw';
  /** Units by SKU that the winners take. */
  allotted: ReadonlyMap<string, number>;
  /** The first buyer of each page of entrants, in the order of their keys. */
  pages: readonly string[];
}

export type OrderCommand = Pay | Reinstate | Cancel | Extend | Reduce | Refund | ReturnPayment | Withdraw | Expire;
export type Command =
  | Buy
  | Abandon
  | AbandonById
  | Define
  | Switch
  | End
  | Archive
  | CancelItems
  | OrderCommand
  | Reenter
  | Join
  | Leave
  | Remove
  | Serve
  | CloseLine
  | CloseDraw
  | PublishHead
  | TakeRound
  | FinishDraw;

export interface Edited {
  created: boolean;
}

export interface Placed {
  place: Place;
  /** From 1, where the ledger knows it without counting. */
  position?: number | undefined;
}

interface Outcomes
  extends Record<OrderCommand['type'], OrderRecord>,
    Record<(Join | Leave)['type'], Placed>,
    Record<(Serve | CloseLine | CloseDraw | PublishHead | TakeRound | FinishDraw)['type'], { more: boolean }> {
  buy: ResultRecord;
  abandon: ResultRecord;
  abandonById: ResultRecord;
  reenter: OrderRecord;
  remove: Removal;
  define: Edited;
  switch: Edited;
  end: Edited;
  archive: { changed: boolean };
  cancelItems: { changed: boolean };
}

export type Outcome<C extends Command = Command> = Outcomes[C['type']] | Refusal;
