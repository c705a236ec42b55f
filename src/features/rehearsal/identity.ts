import { LRUCache } from 'lru-cache';
import type { Buyer } from '../../checkout/buyer.ts';
import { Unauthenticated } from '../../http/identity/claims.ts';
import { createIdentity, type Identity } from '../../http/identity/identity.ts';
import { isOpaqueId } from '../../sale/ids.ts';
import { rehearsalSecret } from './rehearsals.ts';
import { isRehearsalBuyerId, parseCredential, REHEARSAL_PREFIX, rehearsalBuyerId } from './schemas.ts';

const REHEARSALS_KEPT = 100;

/** Accepts the buyers of rehearsals as well as the shop's. Their credentials have a prefix that no JWT has. */
export function withRehearsals(shop: Identity, tokenKey: Buffer, now: () => number): Identity {
  const known = new LRUCache<string, Identity>({ max: REHEARSALS_KEPT });

  function verifyRehearsal(text: string): Buyer {
    const credential = parseCredential(text);
    if (credential === undefined) throw new Unauthenticated("This is not a rehearsal's credential.");
    const { saleId, endsAt, jwt } = credential;
    if (now() >= endsAt) throw new Unauthenticated('The rehearsal has ended.');
    const key = `${saleId}.${endsAt}`;
    const kept = known.get(key);
    const identity = kept ?? createIdentity({ secret: rehearsalSecret(tokenKey, saleId, endsAt) }, now);
    const { id: name, claims } = identity.verify(jwt) as Buyer;
    // Kept only after the check, so that made-up ids cannot push a real one out of the cache.
    if (kept === undefined) known.set(key, identity);
    const id = rehearsalBuyerId(saleId, name);
    if (!isOpaqueId(id)) throw new Unauthenticated('The "sub" of a rehearsal\'s JWT must be at most 212 bytes.');
    return { id, claims: { exp: Math.min(Number(claims.exp), endsAt / 1_000) }, rehearsal: saleId };
  }

  return {
    verify(jwt: string): Buyer | Promise<Buyer> {
      if (jwt.startsWith(REHEARSAL_PREFIX)) return verifyRehearsal(jwt);
      const buyer = shop.verify(jwt);
      return buyer instanceof Promise ? buyer.then(realBuyer) : realBuyer(buyer);
    },
  };
}

function realBuyer(buyer: Buyer): Buyer {
  if (isRehearsalBuyerId(buyer.id)) throw new Unauthenticated("The buyer's id has the form kept for rehearsals.");
  return buyer;
}
