import Type, { type Static } from 'typebox';
import { Next, RequestId, SaleId, Time } from './common.ts';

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
