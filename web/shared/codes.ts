// An access code on its way from a link or a field to the engine. It waits on the device until a buyer has signed in.
import type { Client } from '../../src/client/buyer.ts';
import { SpillwayError } from '../../src/client/error.ts';
import type { PublicSale } from '../../src/client/index.ts';
import type { BuyerState } from './buyer-state.ts';
import type { SaleFeed } from './sale-feed.ts';
import { onDevice } from './saved.ts';
import { Store } from './store.ts';

const NEVER = Number.POSITIVE_INFINITY;
/** Redeeming again costs no use. It renews the pass, and finds out that the code was revoked. */
const RENEWAL_MS = 180_000;
const RETRY_MS = 5_000;

export type CodeTrouble = 'invalid' | 'revoked' | 'tooMany' | 'ended' | 'notEligible' | 'retrying';

/** The refusals after which the same code is not sent again. */
const FINAL: Readonly<Record<string, CodeTrouble>> = {
  invalid_code: 'invalid',
  invalid_request: 'invalid',
  rate_limited: 'tooMany',
  ended: 'ended',
  not_eligible: 'notEligible',
};

/** Whether a code could make a difference in this sale. */
export const takesCodes = (sale: PublicSale): boolean =>
  sale.restricted || !!sale.presaleStartsAt || !!sale.room || sale.items.some((item) => item.codeOnly);

/** The codes that wait to be redeemed, by sale. */
class Offered extends Store<Record<string, { code: string | undefined }>> {
  of({ url, saleId }: SaleFeed): string | undefined {
    return Object.hasOwn(this.state, saleId) ? this.state[saleId]?.code : onDevice.load(['offered-code', url, saleId]);
  }

  put({ url, saleId }: SaleFeed, code: string | undefined): void {
    onDevice.save(['offered-code', url, saleId], code);
    this.set({ [saleId]: { code } });
  }
}
export const offered = new Offered({});

/** Takes a code out of the page's fragment or query, so that it is not bookmarked, or shared with the link. */
export function takeLinkedCode(name: string): string | undefined {
  const address = new URL(location.href);
  const fragment = new URLSearchParams(address.hash.slice(1));
  const code = fragment.get(name) ?? address.searchParams.get(name);
  if (code === null) return undefined;
  if (address.searchParams.has(name)) address.searchParams.delete(name);
  if (fragment.has(name)) {
    fragment.delete(name);
    address.hash = fragment.toString();
  }
  history.replaceState(history.state, '', address);
  return code.trim() || undefined;
}

interface Needs {
  feed: SaleFeed;
  client: Client;
  /** Where this buyer's accepted code is saved. */
  key: string[];
  signal: AbortSignal;
  tell(changes: Pick<BuyerState, 'hasCode' | 'codeTrouble'>): void;
}

/** Redeems one buyer's code in one sale, and keeps it redeemed. */
export class CodeKeeper {
  readonly #needs: Needs;
  #accepted: string | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  /** Resolves to the pause until the next call. */
  async redeem(): Promise<number> {
    const { feed, client, key, signal, tell } = this.#needs;
    const fresh = offered.of(feed);
    // Another tab may have redeemed one.
    const kept = onDevice.load<string>(key) ?? this.#accepted;
    const code = fresh ?? (feed.state.phase === 'ended' ? undefined : kept);
    if (code === undefined) return NEVER;
    let pauseMs = RENEWAL_MS;
    try {
      await client.redeemCode(feed.saleId, code, { signal });
      this.#keep(code);
      tell({ hasCode: true, codeTrouble: undefined });
    } catch (error) {
      if (!(error instanceof SpillwayError) || error.status === 401 || error.code === 'blocked') throw error;
      const trouble = FINAL[error.code];
      if (trouble === undefined || (fresh === undefined && trouble === 'tooMany')) {
        tell({ codeTrouble: 'retrying' });
        return RETRY_MS + error.retryAfterMs;
      }
      if (code === kept) {
        this.#keep(undefined);
        tell({ hasCode: false, codeTrouble: trouble === 'invalid' ? 'revoked' : trouble });
      } else {
        tell({ codeTrouble: trouble });
        pauseMs = 0;
      }
    }
    if (fresh !== undefined && offered.of(feed) === fresh) offered.put(feed, undefined);
    return pauseMs;
  }

  #keep(code: string | undefined): void {
    this.#accepted = code;
    onDevice.save(this.#needs.key, code);
  }
}
