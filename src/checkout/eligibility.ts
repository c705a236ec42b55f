import type { Settings } from '../features/settings/schemas.ts';
import type { Buyer } from '../http/identity/identity.ts';
import type { Attempt } from '../sale/commands.ts';
import { meets } from '../sale/eligibility.ts';
import type { Sale } from '../sale/model.ts';

/** A rehearsal is for its own buyers alone, and they have no other sale. */
export function mayEnter({ id, terms }: Sale, buyer: Buyer): boolean {
  return buyer.rehearsal === (terms.rehearsal ? id : undefined);
}

/** What only the gateway can know about a buyer's purchase or place: the JWT's claims, and the switch for all sales. */
export function standingOf(sale: Sale, buyer: Buyer, settings: Settings, now: number): Omit<Attempt, 'request'> {
  if (!mayEnter(sale, buyer)) return { veto: 'not_eligible', early: false };
  const { terms } = sale;
  const { claims } = buyer;
  const early = terms.presale !== undefined && meets(claims, terms.presale);
  if (terms.eligibility && !meets(claims, terms.eligibility)) return { veto: 'not_eligible', early };
  return { veto: settings.paused && now < terms.endsAt ? 'paused' : undefined, early };
}
