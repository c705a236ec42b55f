import Type, { type Static } from 'typebox';
import { Named, Time } from '../../api/common.ts';

export const Funnel = Named('Funnel', {
  serverTime: Time,
  arrived: Type.Integer({
    description: 'Purchases with a login, resends too, at the instances that are running now. The sum of the next six.',
  }),
  admitted: Type.Integer({ description: 'Answered with a result.' }),
  soldOut: Type.Integer(),
  limited: Type.Integer({ description: "Refused by a rate limit or the buyer's own limit." }),
  closed: Type.Integer({ description: 'Refused because the sale had not started, was paused or had ended.' }),
  refused: Type.Integer({ description: 'Refused for any other reason, such as `not_eligible` or a bad token.' }),
  busy: Type.Integer({ description: 'Told to send the request again, because of overload or a fault.' }),
  ordered: Type.Integer({ description: 'Orders ever made, from the ledger.' }),
  paid: Type.Integer({ description: 'Units paid for and not refunded, from the ledger.' }),
});
export type Funnel = Static<typeof Funnel>;
