import { type Buyer, checkBuyer, explained, mayEnter } from '../../checkout/buyer.ts';
import type { Clock } from '../../platform/clock.ts';
import { SlidingWindows } from '../../platform/sliding-windows.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import { endOf, type Sale } from '../../sale/model.ts';
import type { Pass, Passes } from '../room/passes.ts';
import type { Redemptions } from './redemptions.ts';
import type { Redeemed, RedeemInput } from './schemas.ts';
import { codeId } from './text.ts';

/** The wrong codes that one buyer may try on one instance. */
export const GUESSES = { limit: 10, windowMs: 60_000 } as const;
/** The code's id follows it. */
const GRANT = 'code-';

interface Needs {
  redemptions: Redemptions;
  passes: Passes;
  clock: Clock;
}

/** Turns a code into a pass, and tells whether a pass still has its code. */
export class Codes {
  readonly #needs: Needs;
  readonly #guesses = new SlidingWindows();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  async redeem(sale: Sale, buyer: Buyer, { code, pass: given }: RedeemInput): Promise<Redeemed | Refusal> {
    const { redemptions, passes, clock } = this.#needs;
    if (!mayEnter(sale, buyer)) return { refused: 'unknown_sale' };
    if (clock.now() >= endOf(sale)) return { refused: 'ended' };
    // A buyer who could not buy even with a code must not spend one of its uses.
    const { veto } = checkBuyer(sale, buyer, false, clock.now(), { hasCode: true });
    if (veto) return explained({ refused: veto }, sale, buyer);
    const earlier = given === undefined ? undefined : await passes.open(given, sale, buyer.id);
    if (earlier && isRefusal(earlier)) return earlier;

    const use = { codeId: codeId(sale.id, code), buyerId: buyer.id };
    const standing = await redemptions.standing(sale.id, use);
    if (standing !== 'held') {
      // Past the limit a right code is refused like a wrong one, or the answer would tell them apart.
      const cost = standing === 'invalid' ? 1 : 0;
      const retryAfterMs = this.#guesses.take(buyer.id, GUESSES.limit, GUESSES.windowMs, clock.now(), cost);
      if (retryAfterMs > 0) return { refused: 'rate_limited', retryAfterMs };
    }
    const outcome = standing === 'free' ? await redemptions.redeem(sale.id, use) : standing;
    if (outcome === 'invalid') return { refused: 'invalid_code', field: 'code' };
    if (outcome === 'quarantined') return { refused: 'paused' };

    // The buyer's place in the room goes into the new pass, where it still counts if the code is revoked.
    const grants = [...(earlier?.grants.filter((grant) => !grant.startsWith(GRANT)) ?? []), GRANT + use.codeId];
    const arrivedAt = earlier?.arrivedAt ?? clock.now();
    return { pass: await passes.issue({ saleId: sale.id, buyerId: buyer.id, arrivedAt, grants }), buyerId: buyer.id };
  }

  /** Only a pass that names a code costs a read. So a revocation applies at once, on every instance. */
  async standsBehind({ saleId, buyerId, grants }: Pass): Promise<boolean> {
    const id = grants.find((grant) => grant.startsWith(GRANT))?.slice(GRANT.length);
    return id !== undefined && (await this.#needs.redemptions.standing(saleId, { codeId: id, buyerId })) === 'held';
  }
}
