import { type RowOf, table } from '../platform/sql/table.ts';

/** A request that the workers gave up on. */
export const DEAD_LETTERS = table('spillway_dead_letters', {
  id: 'key',
  sale_id: 'key',
  failed_at: 'integer',
  /** JSON: the request, and the last error. */
  body: 'text',
});
export type DeadLetterRow = RowOf<typeof DEAD_LETTERS>;

declare module '../platform/sql/table.ts' {
  interface Tables {
    spillway_dead_letters: DeadLetterRow;
  }
}
