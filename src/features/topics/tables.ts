import { type RowOf, table } from '../../platform/sql/table.ts';

/** How far a sale's journal has been published to the broker, and who is at it until when. */
export const TOPIC_CURSORS = table('spillway_topic_cursors', {
  sale_id: 'key',
  number: 'integer',
  entry_id: 'key',
  owner: 'key',
  leased_until: 'integer',
});
export type TopicCursorRow = RowOf<typeof TOPIC_CURSORS>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_topic_cursors: TopicCursorRow;
  }
}
