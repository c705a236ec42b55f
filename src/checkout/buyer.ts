import type { CheckedRequest, Refusal } from '../sale/commands.ts';
import { personNamed } from '../sale/holders.ts';
import { endOf, itemTermsIn, meets, type Sale, type SaleWithItems } from '../sale/model.ts';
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
  if (missingClaim(sale, buyer) !== undefined) return { veto: 'not_eligible', early };
  return { veto: allPaused && now < endOf(sale) ? 'paused' : undefined, early };
}

function missingClaim({ terms }: Sale, { claims }: Buyer): string | undefined {
  return terms.limitBy?.find((claim) => personalValue(claims[claim]) === undefined);
}

/** Names the claim that a buyer lacks for `limitBy`, which the sale's page shows anyway. */
export function explained(refusal: Refusal, sale: Sale, buyer: Buyer): Refusal {
  const claim = refusal.refused === 'not_eligible' ? missingClaim(sale, buyer) : undefined;
  if (claim === undefined) return refusal;
  const detail = `This sale's limitBy needs the JWT claim ${JSON.stringify(claim)}, as text or a whole number below 2^53.`;
  return { ...refusal, detail };
}

/** The refusal for the first of these items that needs an access code, if the buyer has none. */
export function checkCodeOnly(
  sale: SaleWithItems,
  wanted: readonly { sku: string }[],
  { hasCode }: Grants,
): Refusal | undefined {
  const closed = hasCode ? undefined : wanted.find(({ sku }) => itemTermsIn(sale, sku)?.codeOnly);
  return (
    closed && { refused: 'not_eligible', sku: closed.sku, detail: 'This item is only for holders of an access code.' }
  );
}

/** The persons that a buyer is in a sale with `limitBy`. The sale's id is hashed too, so no name links two sales. */
export function personsOf(
  { id, terms }: Sale,
  { claims }: Pick<Buyer, 'claims'>,
  tokens: Tokens,
): string[] | undefined {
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
