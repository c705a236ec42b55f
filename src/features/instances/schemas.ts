import Type, { type Static } from 'typebox';
import { Next, OneOf, RequestId, SaleId, Time } from '../../api/common.ts';
import { ROLES } from '../../platform/roles.ts';

export const DeadLetter = Type.Object({
  requestId: RequestId,
  saleId: SaleId,
  buyerId: Type.String(),
  sku: Type.String(),
  quantity: Type.Integer(),
  attempts: Type.Integer(),
  error: Type.String(),
  failedAt: Time,
});
export type DeadLetter = Static<typeof DeadLetter>;

export const DeadLetterPage = Type.Object({ deadLetters: Type.Array(DeadLetter), next: Next });
export type DeadLetterPage = Static<typeof DeadLetterPage>;

export const Instance = Type.Object({
  id: Type.String({ description: 'New at each start of a process' }),
  host: Type.String(),
  pid: Type.Integer(),
  roles: Type.Array(OneOf([...ROLES])),
  version: Type.String(),
  startedAt: Time,
  seenAt: Time,
});
export type Instance = Static<typeof Instance>;

export const InstanceList = Type.Object({ instances: Type.Array(Instance) });
export type InstanceList = Static<typeof InstanceList>;

const Count = Type.Integer();

export const Funnel = Type.Object({
  serverTime: Time,
  arrived: Type.Integer({ description: 'Purchases with a login, resends too, at the instances that are running now.' }),
  limited: Type.Integer({ description: "Of those: refused by a rate limit or the buyer's own limit." }),
  soldOut: Count,
  admitted: Type.Integer({ description: 'Of those: answered with a result.' }),
  ordered: Type.Integer({ description: 'Orders ever made, from the ledger.' }),
  paid: Type.Integer({ description: 'Units paid for and not refunded, from the ledger.' }),
});
export type Funnel = Static<typeof Funnel>;
