import type { StockedSale } from '../ledger/sales.ts';
import type { Refusal } from '../sale/commands.ts';
import type { Buyer } from './buyer.ts';

/** What a pass allows beyond the buyer's own claims. A token carries it on to the purchase. */
export interface Grants {
  /** The buyer has redeemed an access code, which meets `eligibility` and `presale`, and opens `codeOnly` items. */
  hasCode?: true;
}

/** Decides who may have a token, or join the line. */
export interface Entrance {
  check(sale: StockedSale, buyer: Buyer, pass: string | undefined): Grants | Promise<Grants | Refusal>;
}
