import type { CheckedRequest } from '../sale/commands.ts';
import { personNamed } from '../sale/holders.ts';
import { endOf, meets, type Sale } from '../sale/model.ts';
import type { Grants } from './entrance.ts';
import type { Tokens } from './tokens.ts';

/** A buyer whose login has been checked. */
export interface Buyer {
  id: string;
  claims: Record<string, unknown>;
  /** For a rehearsal's buyer, the one sale that it may enter. */
  rehearsal?: string;
}

/** A rehearsal is for its own buyers alone, and they have no other sale. */
export function mayEnter({ id, terms }: Sale, buyer: Buyer): boolean {
  return buyer.rehearsal === (terms.rehearsal ? id : undefined);
}

/**
 * Judges what the gate and the ledger cannot see: the claims in the buyer's JWT, the grants of a pass, and `allPaused`,
 * the live setting that pauses every sale.
 */
export function checkBuyer(
  sale: Sale,
  buyer: Buyer,
  allPaused: boolean,
  now: number,
  { hasCode }: Grants = {},
): Omit<CheckedRequest, 'request'> {
  if (!mayEnter(sale, buyer)) return { veto: 'not_eligible', early: false };
  const { terms } = sale;
  const { claims } = buyer;
  const early = terms.presale !== undefined && (hasCode || meets(claims, terms.presale));
  if (terms.eligibility && !hasCode && !meets(claims, terms.eligibility)) return { veto: 'not_eligible', early };
  if (terms.limitBy?.some((claim) => personalValue(claims[claim]) === undefined))
    return { veto: 'not_eligible', early };
  return { veto: allPaused && now < endOf(sale) ? 'paused' : undefined, early };
}

/** The persons that a buyer is in a sale with `limitBy`. The sale's id is hashed too, so no name links two sales. */
export function personsOf({ id, terms }: Sale, { claims }: Buyer, tokens: Tokens): string[] | undefined {
  return terms.limitBy?.flatMap((claim) => {
    const value = personalValue(claims[claim]);
    return value === undefined ? [] : personNamed(tokens.keyedHash('a person', `${id}\n${claim}\n${value}`));
  });
}

/** A blank would make one person of all who lack the value. So would a number so large that parsing has rounded it. */
function personalValue(claim: unknown): string | undefined {
  if (Number.isSafeInteger(claim)) return String(claim);
  return (typeof claim === 'string' && claim.trim()) || undefined;
}
