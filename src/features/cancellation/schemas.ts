import Type, { type Static } from 'typebox';
import { Exact, Named, OpaqueId } from '../../api/common.ts';
import { LIMITS } from '../../sale/limits.ts';

export const CancelInput = Exact({
  reason: Type.String({
    format: 'prose',
    minLength: 1,
    maxLength: LIMITS.titleLength,
    description: "For the orders' timelines and the activity log. Buyers do not see it.",
  }),
  skus: Type.Optional(
    Type.Array(OpaqueId, { minItems: 1, maxItems: LIMITS.itemsPerSale, description: 'Without it, the whole sale.' }),
  ),
  dryRun: Type.Optional(Type.Boolean({ description: 'Only count what the call would do.' })),
});
export type CancelInput = Static<typeof CancelInput>;

export const CancelReport = Named(
  'CancelReport',
  {
    dryRun: Type.Boolean(),
    done: Type.Boolean({ description: 'False if orders may be left. Send the same call again.' }),
    cancelled: Type.Integer({ description: 'Orders that become `CANCELLED`.' }),
    refundDue: Type.Integer({ description: 'Orders that become `REFUND_DUE`.' }),
    withOtherItems: Type.Integer({ description: 'Of all these orders, the baskets that lose other items too.' }),
    amountDue: Type.Integer({ description: 'The money that these orders are owed, in minor units.' }),
    currency: Type.String(),
  },
  { description: 'What this call did, or would do. Orders that an earlier call changed are not counted.' },
);
export type CancelReport = Static<typeof CancelReport>;
