import { type RowOf, table } from '../../platform/sql/table.ts';

/** How far each subscription has read each sale's journal. Without a row, it has read nothing of that sale. */
export const CURSORS = table('spillway_cursors', {
  subscription: 'key',
  sale_id: 'key',
  number: 'integer',
  entry_id: 'key',
  skipped: 'integer',
  /** The scheduler that holds the lease, where the subscription needs one. */
  owner: 'key',
  leased_until: 'integer',
});
export type CursorRow = RowOf<typeof CURSORS>;

/** Without a row, a subscription may be behind in any sale. */
export const SUBSCRIPTIONS = table('spillway_subscriptions', {
  name: 'key',
  /** It has read to the head of every sale whose `changed_minute` is before this. */
  read_before: 'integer',
});

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_cursors: CursorRow;
    spillway_subscriptions: RowOf<typeof SUBSCRIPTIONS>;
  }
}
