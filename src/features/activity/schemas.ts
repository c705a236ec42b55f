import Type, { type Static } from 'typebox';
import { Exact, Named, Next, OpaqueId, OrNull, PageQuery, SaleId, Time } from '../../api/common.ts';

export const LoggedChange = Named('LoggedChange', {
  field: Type.String(),
  from: Type.Optional(Type.Unknown({ description: 'Absent if the field was added, or is an input of the call.' })),
  to: Type.Optional(Type.Unknown({ description: 'Absent if the field was removed.' })),
  count: Type.Optional(Type.Integer({ description: 'The whole length of a list that may not be shown whole.' })),
});
export type LoggedChange = Static<typeof LoggedChange>;

export const Activity = Named('Activity', {
  id: Type.String(),
  at: Time,
  actor: Type.String({ description: '`admin` (the master key), `key:<name>` or `scheduler`.' }),
  action: Type.String({ description: 'Such as `sale.pause` or `order.refund`.' }),
  saleId: OrNull(Type.String()),
  target: OrNull(Type.String({ description: "The order's or the webhook's id, or the key's name." })),
  confirmed: Type.Boolean({ description: 'False while the call runs, and for good if its outcome is unknown.' }),
  changes: Type.Array(LoggedChange),
  omitted: Type.Integer({ description: 'Further changes, for which the entry had no room.' }),
});
export type Activity = Static<typeof Activity>;

export const ActivityQuery = Exact({ saleId: Type.Optional(SaleId), actor: Type.Optional(OpaqueId), ...PageQuery });
export type ActivityQuery = Static<typeof ActivityQuery>;

export const ActivityPage = Named('ActivityPage', { activity: Type.Array(Activity), next: Next });
export type ActivityPage = Static<typeof ActivityPage>;
