import Type, { type Static } from 'typebox';
import { Exact, Named, Next, OneOf, OpaqueId, OrNull, RequestId, SaleId, Time } from '../../api/common.ts';
import { Line } from '../../api/orders.ts';

const asked = {
  sku: OrNull(Type.String({ description: 'Null for a basket, which has `lines`.' })),
  quantity: Type.Integer(),
  lines: Type.Optional(Type.Array(Line)),
};

export const DeadLetter = Named('DeadLetter', {
  requestId: RequestId,
  saleId: SaleId,
  buyerId: Type.String(),
  ...asked,
  attempts: Type.Integer(),
  error: Type.String(),
  failedAt: Time,
});
export type DeadLetter = Static<typeof DeadLetter>;

export const DeadLetterPage = Named('DeadLetterPage', { deadLetters: Type.Array(DeadLetter), next: Next });
export type DeadLetterPage = Static<typeof DeadLetterPage>;

/** What became of a purchase, as an operator sees it. */
export const RequestReport = Named('RequestReport', {
  requestId: RequestId,
  saleId: SaleId,
  status: OneOf(['PROCESSING', 'SUCCESS', 'FAILED']),
  buyerId: Type.String(),
  ...asked,
  endedAt: Type.Optional(Time),
  code: Type.Optional(Type.String({ description: 'With FAILED: why.' })),
  deadLetter: Type.Optional(Type.Pick(DeadLetter, ['attempts', 'error'])),
});
export type RequestReport = Static<typeof RequestReport>;

export const RequestSearch = Exact({ buyerId: OpaqueId });

export const RequestList = Named('RequestList', {
  requests: Type.Array(RequestReport),
  complete: Type.Boolean({ description: 'False if Redis did not answer, or there was too much to search.' }),
});
export type RequestList = Static<typeof RequestList>;
