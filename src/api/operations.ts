import Type, { type Static } from 'typebox';
import { ROLES } from '../support/roles.ts';
import { Next, OneOf, RequestId, SaleId, Time } from './common.ts';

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
