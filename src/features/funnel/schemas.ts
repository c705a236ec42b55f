import Type, { type Static } from 'typebox';
import { Time } from '../../api/common.ts';

export const Funnel = Type.Object({
  serverTime: Time,
  arrived: Type.Integer({ description: 'Purchases with a login, resends too, at the instances that are running now.' }),
  limited: Type.Integer({ description: "Of those: refused by a rate limit or the buyer's own limit." }),
  soldOut: Type.Integer(),
  admitted: Type.Integer({ description: 'Of those: answered with a result.' }),
  ordered: Type.Integer({ description: 'Orders ever made, from the ledger.' }),
  paid: Type.Integer({ description: 'Units paid for and not refunded, from the ledger.' }),
});
export type Funnel = Static<typeof Funnel>;
