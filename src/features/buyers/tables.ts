import { type RowOf, table } from '../../platform/sql/table.ts';

/** An erasure that has begun. The row is written first and goes last, so a scheduler can finish what a crash left. */
export const ERASURES = table('spillway_erasures', {
  pseudonym: 'key',
  /** Empty once no other row has the id, and only SQLite's files are still to be rewritten. */
  buyer_id: 'key',
  /** When a scheduler should next try. */
  due_at: 'integer',
});
export type ErasureRow = RowOf<typeof ERASURES>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_erasures: ErasureRow;
  }
}
