import { type RowOf, table } from '../../platform/sql/table.ts';

export const SETTINGS = table('spillway_settings', {
  version: 'integer',
  changed_at: 'integer',
  actor: 'key',
  /** JSON: the settings that this version changed, and all that differ from their defaults. */
  patch: 'text',
  body: 'text',
});
export type SettingsRow = RowOf<typeof SETTINGS>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_settings: SettingsRow;
  }
}
