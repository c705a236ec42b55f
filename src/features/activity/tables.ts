import { type RowOf, table } from '../../platform/sql/table.ts';

export const ACTIVITY = table('spillway_activity', {
  /** Starts with the time, so ids sort from oldest to newest. */
  id: 'key',
  kind: 'key',
  actor: 'key',
  /** Empty if the change was not about one sale. */
  sale_id: 'key',
  /** JSON: the action, its target and its changes. */
  body: 'text',
});
export type ActivityRow = RowOf<typeof ACTIVITY>;

/** Which entries name a buyer, so that an erasure need not read the whole log. */
export const ACTIVITY_BUYERS = table('spillway_activity_buyers', { entry_id: 'key', buyer_id: 'key' });

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_activity: ActivityRow;
    spillway_activity_buyers: RowOf<typeof ACTIVITY_BUYERS>;
  }
}
