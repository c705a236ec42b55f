import type { Order, Place, PublicSale, Receipt, RoomProgress, Token } from '../../src/client/index.ts';
import type { CodeTrouble } from './codes.ts';

export type Phase = 'scheduled' | 'presale' | 'open' | 'review' | 'drawing' | 'paused' | 'ended';

/** What a page keeps fresh for a buyer. */
export type Reading = 'token' | 'code' | 'orders' | 'place' | 'turn';

export interface Goods {
  sku: string;
  quantity: number;
}

/** What a deed is about if it has no one item: the basket, or the choices for the line. No SKU is empty. */
export const SEVERAL = '';

/** One item, or a basket. */
export type Wanted = Goods | { lines: readonly Goods[] };

export const linesOf = (wanted: Wanted): readonly Goods[] => ('lines' in wanted ? wanted.lines : [wanted]);

/** Something that the buyer has asked for. `about` is its SKU, `SEVERAL`, or the id of its order or place. */
export interface Deed {
  action: 'buy' | 'join' | 'cancel' | 'reduce' | 'leave';
  about: string;
  quantity?: number | undefined;
  /** Only for a basket. */
  lines?: readonly Goods[] | undefined;
}

/** Why the buyer's last deed did not work. notice.ts decides for how long this stays true. */
export interface Notice extends Deed {
  code: string;
  /** The line of a basket that was at fault. */
  sku?: string | undefined;
  allowance?: number | undefined;
  limit?: string | undefined;
  /** By `performance.now()`. */
  at: number;
  /** What `situationOf` gave when the deed began. */
  situation: string;
  /** The page has seen the cause for itself. */
  confirmed?: boolean;
}

export type Turn = Pick<RoomProgress, 'stage'> & Partial<RoomProgress>;

export interface BuyerState {
  token?: Token | undefined;
  /** Newest first. */
  orders: readonly Order[];
  /** Undefined until the orders have been read. */
  lapsesLeft?: number | undefined;
  place?: Place | null;
  /** It outlasts its place, which a later join replaces. */
  receipt?: Receipt | undefined;
  /** This device had the receipt before the draw closed. */
  receiptIsEarly?: boolean | undefined;
  /** The readings whose last attempt failed. */
  failing: readonly Reading[];
  barred?: 'unauthenticated' | 'blocked';
  /** The buyer's standing in the waiting room. */
  turn?: Turn | undefined;
  /** The waiting room has said that this buyer is not eligible. */
  turnedAway?: boolean;

  /** SKUs picked for the line and not yet sent, the most wanted first, and the server's time of the last pick. */
  choices?: { skus: readonly string[]; at: number } | undefined;
  /** A purchase that would cost the buyer their turn in line, and waits to be confirmed. */
  asking?: Wanted | undefined;
  /** What the buyer has picked to buy in one order, and the server's time of the last pick. */
  basket?: { lines: readonly Goods[]; at: number } | undefined;
  /** A join that was asked for in the waiting room. It is sent when the buyer's turn comes. */
  joinAtTurn?: { about: string; skus: readonly string[]; quantity: number } | undefined;
  /** The ids of the orders after which the buyer has asked to order more of the same item. */
  wantsMoreAfter: readonly string[];
  /** The one deed under way. */
  busy?: (Deed & { slow?: boolean }) | undefined;
  notice?: Notice | undefined;
  /** The order or place that the buyer's own deed has just changed, which takes the focus. */
  spotlight?: { id: string };
  /** The buyer has redeemed an access code. */
  hasCode?: boolean;
  codeTrouble?: CodeTrouble | undefined;
  /** The engine has said that the presale is not for this buyer. */
  mustWait?: boolean;
}

export const NEW_BUYER: BuyerState = { orders: [], failing: [], wantsMoreAfter: [] };

/** What the page's rules judge by. */
export interface Facts {
  sale: PublicSale;
  phase: Phase;
  /** The latest of the sale's own times that has passed. Rules compare those times with this, and need no clock. */
  reached: number;
  buyer: BuyerState;
}
