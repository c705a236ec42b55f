import { type RowOf, table } from '../../platform/sql/table.ts';

/** A row for each cancel whose orders may not all be withdrawn yet. */
export const CANCELLATIONS = table('spillway_cancellations', {
  /** The same for every call that names the same items of the sale. */
  id: 'key',
  sale_id: 'key',
  /** A JSON list, or null for the whole sale. */
  skus: 'text?',
  actor: 'key',
  reason: 'text',
  /** Until then the work is left to the caller. */
  due_at: 'integer',
});
export type CancellationRow = RowOf<typeof CANCELLATIONS>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_cancellations: CancellationRow;
  }
}
