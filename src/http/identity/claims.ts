// Whether a JWT whose signature is good is a buyer's login here and now, and whose.
import { parseNumbersAsText } from '../../api/claims.ts';
import type { Buyer } from '../../checkout/buyer.ts';
import { isOpaqueId } from '../../sale/ids.ts';

/** The JWT proves nothing. The message names the cause and is safe to show to the caller. */
export class Unauthenticated extends Error {
  override name = 'Unauthenticated';
}

export interface ClaimRules {
  issuer?: string | undefined;
  audience?: string | undefined;
  /** The JWT may leave out `iss` and `aud`. If it has them, they must still match. */
  mayOmit?: boolean | undefined;
  buyerClaim?: string | undefined;
}

type Claims = Buyer['claims'];

/** How far the issuer's clock may be ahead. Without it, a JWT would be refused just after it was issued. */
export const LEEWAY_SECONDS = 60;
/** As seconds this is the year 33658, and as milliseconds 2001. */
const LOOKS_LIKE_MILLISECONDS = 1e12;

const LOGIN_TYPE = /^(application\/)?(jwt|at\+jwt|jws|jose)$/i;
/** Many libraries sign all their JWTs with one key and one header, and write the purpose in one of these claims. */
const PURPOSE_CLAIMS = ['typ', 'type', 'token_type', 'token_use'] as const;
const OTHER_PURPOSE = /^(refresh|reset|password.?reset|verify|logout)/i;

export function toBuyer(jwt: string, typ: unknown, claims: Claims, rules: ClaimRules, nowMs: number): Buyer {
  checkPurpose(typ, claims);
  checkParties(claims, rules);
  checkTimes(claims, nowMs);
  return { id: buyerIdOf(jwt, claims, rules.buyerClaim ?? 'sub'), claims };
}

function checkPurpose(typ: unknown, claims: Claims): void {
  if (typ !== undefined && typ !== 'JWT' && !(typeof typ === 'string' && LOGIN_TYPE.test(typ))) {
    throw new Unauthenticated('Invalid JWT: the "typ" in its header must be JWT or at+jwt, as it is for a login.');
  }
  for (const name of PURPOSE_CLAIMS) {
    const purpose = claims[name];
    if (typeof purpose === 'string' && OTHER_PURPOSE.test(purpose)) {
      throw new Unauthenticated(`Invalid JWT: its "${name}" says that it is not a login.`);
    }
  }
}

function checkParties(claims: Claims, { issuer, audience, mayOmit }: ClaimRules): void {
  if (issuer !== undefined && claims.iss !== issuer && !(mayOmit && claims.iss === undefined)) {
    throw new Unauthenticated('Invalid JWT: its "iss" is not the one expected.');
  }
  const audiences = claims.aud === undefined ? [] : [claims.aud ?? []].flat();
  if (audiences.length > 0) {
    if (audience === undefined) {
      throw new Unauthenticated('Invalid JWT: it has an "aud", so SPILLWAY_JWT_AUDIENCE must be set to match it.');
    }
    if (!audiences.includes(audience)) throw new Unauthenticated('Invalid JWT: its "aud" is not the one expected.');
  } else if (audience !== undefined && !mayOmit && claims.client_id !== audience && claims.azp !== audience) {
    // Cognito and Clerk write no `aud`, and name the application in these two.
    throw new Unauthenticated('Invalid JWT: it has no "aud", and no "client_id" or "azp" that is the one expected.');
  }
}

export function checkTimes({ exp, nbf }: Claims, nowMs: number): void {
  if (typeof exp !== 'number') throw new Unauthenticated('The JWT needs a numeric "exp".');
  if (exp >= LOOKS_LIKE_MILLISECONDS) {
    throw new Unauthenticated('The "exp" of the JWT must be in seconds since 1970, not in milliseconds.');
  }
  if (nowMs >= exp * 1_000) throw new Unauthenticated('The JWT has expired.');
  if (nbf === undefined) return;
  if (typeof nbf !== 'number') throw new Unauthenticated('The "nbf" of the JWT must be a number.');
  if (nowMs < (nbf - LEEWAY_SECONDS) * 1_000) {
    throw new Unauthenticated('The JWT is not valid yet: its "nbf" is more than a minute in the future.');
  }
}

function buyerIdOf(jwt: string, claims: Claims, name: string): string {
  const value = claims[name];
  const id = typeof value === 'number' ? digitsOf(jwt, name, value) : value;
  if (isOpaqueId(id)) return id;
  throw new Unauthenticated(
    value === undefined
      ? `The JWT has no "${name}". If another claim holds the buyer's id, set SPILLWAY_JWT_BUYER_CLAIM to its name.`
      : `The "${name}" of the JWT must be a whole number, or a string of 1 to 255 bytes without control characters.`,
  );
}

function digitsOf(jwt: string, name: string, parsed: number): string | undefined {
  if (Number.isSafeInteger(parsed)) return String(parsed);
  const written = String(parseNumbersAsText(Buffer.from(jwt.split('.')[1] ?? '', 'base64url').toString())[name]);
  return /^-?\d+$/.test(written) ? written : undefined;
}
