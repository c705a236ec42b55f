import { type RowOf, table } from '../../platform/sql/table.ts';

/** A stretch of a draw's public proof, as it is served. */
export const PROOFS = table('spillway_proofs', {
  sale_id: 'key',
  part: 'integer',
  body: 'text',
});
export type ProofRow = RowOf<typeof PROOFS>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_proofs: ProofRow;
  }
}
