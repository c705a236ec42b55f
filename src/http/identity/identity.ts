import { type Algorithm, createDecoder, createVerifier, TokenError } from 'fast-jwt';
import { errors, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import type { Buyer } from '../../checkout/buyer.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { type ClaimRules, checkTimes, LEEWAY_SECONDS, toBuyer, Unauthenticated } from './claims.ts';
import { PublicKeys } from './public-keys.ts';

/** It has a secret, a JWKS or both. */
export interface IdentityConfig extends Omit<ClaimRules, 'mayOmit'> {
  secret?: string | undefined;
  jwksUrl?: string | undefined;
  /** If this is set, the JWKS has an issuer and an audience of its own, and the other two are the secret's alone. */
  jwksIssuer?: string | undefined;
  jwksAudience?: string | undefined;
}

export interface Identity {
  /** Throws, or rejects with, `Unauthenticated` or `BusyError`. */
  verify(jwt: string): Buyer | Promise<Buyer>;
}

type Clock = () => number;

const SECRET_ALGORITHMS: Algorithm[] = ['HS256', 'HS384', 'HS512'];
const JWKS_ALGORITHMS: string[] = [
  ...['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512'],
  ...['ES256', 'ES384', 'ES512', 'EdDSA', 'Ed25519'],
];
/** Bounds how long a JWT outlives the withdrawal of its key. */
const VERIFIED_TTL_MS = 60_000;
const VERIFIED_MAX_CHARACTERS = 32_000_000;

/** `now` gives milliseconds by the database's clock, so that all instances agree on when a JWT ends. */
export function createIdentity(config: IdentityConfig, now: Clock, log?: Log): Identity {
  const { secret, jwksUrl, jwksIssuer, jwksAudience, ...rules } = config;
  const shared = jwksIssuer === undefined;
  // A JWKS needs an issuer. The JWTs that the shop signed before it added one may have none, and must go on working.
  const mayOmit = jwksUrl !== undefined && shared;
  const jwksRules = shared ? rules : { ...rules, issuer: jwksIssuer, audience: jwksAudience };
  const symmetric = secret === undefined ? undefined : bySecret(secret, { ...rules, mayOmit }, now);
  const asymmetric = jwksUrl === undefined ? undefined : byJwks(new PublicKeys(jwksUrl, log), jwksRules, now);
  if (symmetric && asymmetric) {
    // Each side pins its own algorithms and keys, so a header that lies only picks who refuses it.
    return { verify: (jwt) => (SECRET_ALGORITHMS.includes(algorithmOf(jwt)) ? symmetric : asymmetric).verify(jwt) };
  }
  const only = symmetric ?? asymmetric;
  if (only === undefined) throw new Error('an identity needs a secret or a JWKS');
  return only;
}

const decode = createDecoder({ complete: true });

function algorithmOf(jwt: string): Algorithm {
  try {
    return decode(jwt).header.alg;
  } catch (error) {
    throw explain(error);
  }
}

/** Every purchase starts here, so this uses fast-jwt, which is synchronous. jose is not, but it can read a JWKS. */
function bySecret(key: string, rules: ClaimRules, now: Clock): Identity {
  // fast-jwt would judge the times by this host's clock. `toBuyer` judges them by the database's.
  const times = { ignoreExpiration: true, ignoreNotBefore: true };
  const check = createVerifier({ key, algorithms: SECRET_ALGORITHMS, complete: true, ...times });
  return {
    verify(jwt: string): Buyer {
      try {
        const { header, payload } = check(jwt);
        return toBuyer(jwt, header.typ, payload, rules, now());
      } catch (error) {
        throw explain(error);
      }
    },
  };
}

function byJwks(keys: PublicKeys, rules: ClaimRules, now: Clock): Identity {
  // A buyer sends one JWT for the token, the purchase and every poll, and a public-key check costs more than any.
  const verified = new LRUCache<string, Buyer>({
    ttl: VERIFIED_TTL_MS,
    maxSize: VERIFIED_MAX_CHARACTERS,
    sizeCalculation: (_buyer, jwt) => jwt.length,
  });

  async function verifyAfresh(jwt: string): Promise<Buyer> {
    const options = { algorithms: JWKS_ALGORITHMS, currentDate: new Date(now()), clockTolerance: LEEWAY_SECONDS };
    try {
      const { protectedHeader, payload } = await jwtVerify(jwt, keys.find, options);
      const buyer = toBuyer(jwt, protectedHeader.typ, payload, rules, now());
      verified.set(jwt, buyer);
      return buyer;
    } catch (error) {
      throw explain(error);
    }
  }

  return {
    verify(jwt: string): Buyer | Promise<Buyer> {
      const buyer = verified.get(jwt);
      if (buyer === undefined) return verifyAfresh(jwt);
      checkTimes(buyer.claims, now());
      return buyer;
    },
  };
}

/** Turns the libraries' refusals into ours. Anything else is not the caller's fault, and passes through. */
function explain(error: unknown): unknown {
  if (error instanceof errors.JWTExpired) return new Unauthenticated('The JWT has expired.');
  if (error instanceof TokenError && error.code === TokenError.codes.invalidAlgorithm)
    return new Unauthenticated('Invalid JWT: its algorithm must be HS256, HS384 or HS512.');
  if (!(error instanceof errors.JOSEError || error instanceof TokenError)) return error;
  // To our callers a "token" is the purchase token.
  return new Unauthenticated(`Invalid JWT: ${error.message.replace('token', 'JWT')}`);
}
