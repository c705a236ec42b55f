import type { Order, Place, PublicSale, Receipt, Token } from '../../src/client/index.ts';

export type Phase = 'scheduled' | 'presale' | 'open' | 'drawing' | 'paused' | 'ended';

/** What a page keeps fresh for a buyer. */
export type Reading = 'token' | 'orders' | 'place';

export interface Goods {
  sku: string;
  quantity: number;
}

/** Something that the buyer has asked for. `about` is its SKU, or the id of its order or place. */
export interface Deed {
  action: 'buy' | 'join' | 'cancel' | 'leave';
  about: string;
  quantity?: number | undefined;
}

/** Why the buyer's last deed did not work. notice.ts decides for how long this stays true. */
export interface Notice extends Deed {
  code: string;
  allowance?: number | undefined;
  limit?: string | undefined;
  /** By `performance.now()`. */
  at: number;
  /** What `situationOf` gave when the deed began. */
  situation: string;
  /** The page has seen the cause for itself. */
  confirmed?: boolean;
}

export interface BuyerState {
  token?: Token | undefined;
  /** Newest first. */
  orders: readonly Order[];
  /** Undefined until the orders have been read. */
  lapsesLeft?: number | undefined;
  place?: Place | null;
  /** It outlasts its place, which a later join replaces. */
  receipt?: Receipt | undefined;
  /** The readings whose last attempt failed. */
  failing: readonly Reading[];
  barred?: 'unauthenticated' | 'blocked';

  /** SKUs picked for the line and not yet sent, the most wanted first, and the server's time of the last pick. */
  choices?: { skus: readonly string[]; at: number } | undefined;
  /** A purchase that would cost the buyer their turn in line, and waits to be confirmed. */
  asking?: Goods | undefined;
  /** The ids of the orders after which the buyer has asked to order more of the same item. */
  wantsMoreAfter: readonly string[];
  /** The one deed under way. */
  busy?: (Deed & { slow?: boolean }) | undefined;
  notice?: Notice | undefined;
  /** The order or place that the buyer's own deed has just changed, which takes the focus. */
  spotlight?: { id: string };
  /** The engine has said that the presale is not for this buyer. */
  mustWait?: boolean;
}

export const NEW_BUYER: BuyerState = { orders: [], failing: [], wantsMoreAfter: [] };

/** What the page's rules judge by. */
export interface Facts {
  sale: PublicSale;
  phase: Phase;
  buyer: BuyerState;
}
