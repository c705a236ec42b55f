import Type, { type Static } from 'typebox';
import { Exact, Named, Next, OneOf, PageQuery, SaleId, Time, Whole } from '../../api/common.ts';
import { Pass } from '../../api/orders.ts';

export const CODE_LIMITS = { bytes: 100, uses: 1_000_000_000, perCall: 100_000, perSale: 1_000_000 } as const;

/** Longer than a code, for the spaces and dashes that people add. */
const Typed = Type.String({ maxLength: 1_000 });
const Codes = Type.Array(Typed, { minItems: 1, maxItems: CODE_LIMITS.perCall });

export const CodesInput = Exact({
  count: Type.Optional(Whole(1, CODE_LIMITS.perCall, 'How many codes to generate.')),
  codes: Type.Optional(Codes),
  uses: Type.Optional(Whole(1, CODE_LIMITS.uses, 'How many buyers may redeem each code. The default is 1.')),
});
export type CodesInput = Static<typeof CodesInput>;

export const AddedCodes = Named('AddedCodes', {
  codes: Type.Array(Type.String()),
  added: Type.Integer({ description: 'Those that the sale did not have yet.' }),
});
export type AddedCodes = Static<typeof AddedCodes>;

export const RevokeInput = Exact({ codes: Codes });
export const Revoked = Type.Object({ revoked: Type.Integer({ description: 'Those that were not revoked yet.' }) });

export const CodeQuery = Exact({ code: Type.Optional(Typed), ...PageQuery });
export type CodeQuery = Static<typeof CodeQuery>;

export const AccessCode = Named('AccessCode', {
  code: Type.String(),
  status: OneOf(['ACTIVE', 'USED_UP', 'REVOKED']),
  uses: Type.Integer(),
  used: Type.Integer({ description: 'How many buyers have redeemed it.' }),
  createdAt: Time,
});
export type AccessCode = Static<typeof AccessCode>;

export const CodePage = Named('CodePage', { codes: Type.Array(AccessCode), next: Next });
export type CodePage = Static<typeof CodePage>;

export const RedeemInput = Exact({ saleId: SaleId, code: Typed, pass: Type.Optional(Pass) });
export type RedeemInput = Static<typeof RedeemInput>;

export const Redeemed = Type.Object({
  pass: Type.String({ description: 'Send it for a token, or to join the line.' }),
  buyerId: Type.String(),
});
export type Redeemed = Static<typeof Redeemed>;
