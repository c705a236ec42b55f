import { createDecoder, createVerifier, TokenError } from 'fast-jwt';
import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { LRUCache } from 'lru-cache';
import type { Buyer } from '../../checkout/buyer.ts';
import { BusyError } from '../../platform/errors.ts';
import { isOpaqueId } from '../../sale/ids.ts';

interface SecretConfig {
  secret: string;
  jwksUrl?: undefined;
  issuer?: string;
  audience?: string;
}

/** An identity provider signs for many applications with the same keys, so issuer and audience are not optional. */
interface JwksConfig {
  secret?: string;
  jwksUrl: string;
  issuer: string;
  audience: string;
}

export type IdentityConfig = SecretConfig | JwksConfig;

export interface Identity {
  /** Throws, or rejects with, `Unauthenticated` or `BusyError`. */
  verify(jwt: string): Buyer | Promise<Buyer>;
}

/** The JWT proves nothing. The message names the cause and is safe to show to the caller. */
export class Unauthenticated extends Error {
  override name = 'Unauthenticated';
}

type Claims = Buyer['claims'];
type Clock = () => number;

const JWKS_ALGORITHMS: string[] = [
  ...['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512'],
  ...['ES256', 'ES384', 'ES512', 'EdDSA', 'Ed25519'],
];
const JWKS_TIMEOUT_MS = 3_000;
const JWKS_MAX_AGE_MS = 600_000;
/** A new key is learnt within this time, and made-up key ids cause no more than one fetch in it. */
const JWKS_COOLDOWN_MS = 1_000;
/** Bounds how long a JWT outlives the withdrawal of its key. */
const VERIFIED_TTL_MS = 60_000;
const VERIFIED_MAX_CHARACTERS = 32_000_000;

/** `now` gives milliseconds by the database's clock, so that all instances agree on when a JWT ends. */
export function createIdentity(config: IdentityConfig, now: Clock): Identity {
  if (config.jwksUrl === undefined) return bySecret(config, now);
  const jwks = byJwks(config, now);
  if (config.secret === undefined) return jwks;
  const secret = bySecret({ secret: config.secret, issuer: config.issuer, audience: config.audience }, now);
  // Each side pins its own algorithms and keys, so a header that lies only picks who refuses it.
  return { verify: (jwt) => (algorithmOf(jwt) === 'HS256' ? secret : jwks).verify(jwt) };
}

const decode = createDecoder({ complete: true });

function algorithmOf(jwt: string): unknown {
  try {
    return decode(jwt).header.alg;
  } catch (error) {
    throw explain(error);
  }
}

/** Every purchase starts here, so this uses fast-jwt, which is synchronous. jose is not, but it can read a JWKS. */
function bySecret({ secret, issuer, audience }: SecretConfig, now: Clock): Identity {
  // fast-jwt would judge the times by this host's clock. `toBuyer` judges them by the database's.
  const check = createVerifier({ key: secret, algorithms: ['HS256'], ignoreExpiration: true, ignoreNotBefore: true });
  return {
    verify(jwt: string): Buyer {
      let claims: Claims;
      try {
        claims = check(jwt);
      } catch (error) {
        throw explain(error);
      }
      if (issuer && claims.iss !== issuer) throw new Unauthenticated('Invalid JWT: its "iss" is not the one expected.');
      if (audience && ![claims.aud].flat().includes(audience))
        throw new Unauthenticated('Invalid JWT: its "aud" is not the one expected.');
      return toBuyer(claims, now());
    },
  };
}

function byJwks({ jwksUrl, issuer, audience }: JwksConfig, now: Clock): Identity {
  const getKey = remoteKeys(jwksUrl);
  // A buyer sends one JWT for the token, the purchase and every poll, and a public-key check costs more than any.
  const verified = new LRUCache<string, Claims>({
    ttl: VERIFIED_TTL_MS,
    maxSize: VERIFIED_MAX_CHARACTERS,
    sizeCalculation: (_claims, jwt) => jwt.length,
  });

  async function verifyAfresh(jwt: string): Promise<Buyer> {
    const options = { algorithms: JWKS_ALGORITHMS, issuer, audience, currentDate: new Date(now()) };
    const { payload } = await jwtVerify(jwt, getKey, options).catch((error: unknown) => Promise.reject(explain(error)));
    const buyer = toBuyer(payload, now());
    verified.set(jwt, payload);
    return buyer;
  }

  return {
    verify(jwt: string): Buyer | Promise<Buyer> {
      const claims = verified.get(jwt);
      return claims ? toBuyer(claims, now()) : verifyAfresh(jwt);
    },
  };
}

function remoteKeys(url: string): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url), {
    timeoutDuration: JWKS_TIMEOUT_MS,
    cooldownDuration: JWKS_COOLDOWN_MS,
    cacheMaxAge: JWKS_MAX_AGE_MS,
  });
  return async (header, jws) => {
    try {
      return await keys(header, jws);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      // The JWT may well be good, and a 401 would log the buyer out.
      throw new BusyError("The shop's public keys could not be fetched.", { cause: error });
    }
  };
}

function toBuyer(claims: Claims, nowMs: number): Buyer {
  const { exp, nbf, sub } = claims;
  if (typeof exp !== 'number' || !Number.isFinite(exp)) throw new Unauthenticated('The JWT needs a numeric "exp".');
  if (nowMs >= exp * 1000) throw new Unauthenticated('The JWT has expired.');
  if (nbf !== undefined) {
    if (typeof nbf !== 'number') throw new Unauthenticated('The "nbf" of the JWT must be a number.');
    if (nowMs < nbf * 1000) throw new Unauthenticated('The JWT is not valid yet: its "nbf" is in the future.');
  }
  if (!isOpaqueId(sub)) {
    throw new Unauthenticated('The "sub" of the JWT must be a string of 1 to 255 bytes without control characters.');
  }
  return { id: sub, claims };
}

/** Turns the libraries' refusals into ours. Anything else is not the caller's fault, and passes through. */
function explain(error: unknown): unknown {
  if (error instanceof errors.JWTExpired) return new Unauthenticated('The JWT has expired.');
  if (error instanceof TokenError && error.code === TokenError.codes.invalidAlgorithm)
    return new Unauthenticated('Invalid JWT: its algorithm must be HS256.');
  if (!(error instanceof errors.JOSEError || error instanceof TokenError)) return error;
  // To our callers a "token" is the purchase token.
  return new Unauthenticated(`Invalid JWT: ${error.message.replace('token', 'JWT')}`);
}
