import { type RowOf, table } from '../../platform/sql/table.ts';

export const CODES = table('spillway_codes', {
  /** From `codeId`, so every way of typing a code finds the same row. */
  id: 'key',
  sale_id: 'key',
  /** Lists the codes in the order in which they were added. */
  sort_key: 'key',
  /** As it was generated or imported. */
  code: 'key',
  uses: 'integer',
  /** A check keeps this at or below `uses`. */
  used: 'integer',
  created_at: 'integer',
  revoked_at: 'integer?',
});
export type CodeRow = RowOf<typeof CODES>;

/** One row for each use of a code. */
export const REDEMPTIONS = table('spillway_redemptions', {
  /** The code's id, a colon, and the buyer's id. */
  id: 'key',
  sale_id: 'key',
  buyer_id: 'key',
  redeemed_at: 'integer',
});

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_codes: CodeRow;
    spillway_redemptions: RowOf<typeof REDEMPTIONS>;
  }
}
