import { type RowOf, table } from '../../platform/sql/table.ts';

export const KEYS = table('spillway_keys', {
  name: 'key',
  scope: 'key',
  /** SHA-256 of the key, in hex. */
  digest: 'key',
  created_at: 'integer',
  created_by: 'key',
  expires_at: 'integer?',
  /** JSON: the ids of the only sales that the key may reach. */
  sales: 'text?',
});
export type KeyRow = RowOf<typeof KEYS>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_keys: KeyRow;
  }
}
