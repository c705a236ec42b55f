import { type RowOf, table } from '../../platform/sql/table.ts';

export const SIGNING_KEYS = table('spillway_signing_keys', {
  /** The purpose, a dash, and a number that counts the purpose's keys. */
  id: 'key',
  purpose: 'key',
  secret: 'key',
  signs_from: 'integer',
});
export type SigningKeyRow = RowOf<typeof SIGNING_KEYS>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_signing_keys: SigningKeyRow;
  }
}
