// The activity log, which starts with the history of the live settings. Keys get an expiry and a list of sales.
import { addColumn, createTable, deriveRows, type Migration, type Row } from './steps.ts';

type SettingsRow = { version: number; changed_at: number; actor: string; patch: string };

/** Only the length of a list is copied, so that no buyer's id is. */
function entryOf({ version, changed_at, actor, patch }: SettingsRow): Row[] {
  const changes = Object.entries(JSON.parse(patch)).map(([field, to]) =>
    Array.isArray(to) ? { field, count: to.length } : { field, to },
  );
  const id = `${String(changed_at).padStart(15, '0')}-${String(version).padStart(9, '0')}`;
  const body = JSON.stringify({ action: 'settings.update', target: null, confirmed: true, changes, omitted: 0 });
  return [{ id, kind: 'general', actor, sale_id: '', body }];
}

export const activity: Migration = [
  createTable({
    name: 'spillway_activity',
    columns: { id: 'key', kind: 'key', actor: 'key', sale_id: 'key', body: 'text' },
    primaryKey: ['id'],
    indexes: { kind: ['kind', 'id'], actor: ['actor', 'id'], sale: ['sale_id', 'id'] },
  }),
  createTable({
    name: 'spillway_activity_buyers',
    columns: { entry_id: 'key', buyer_id: 'key' },
    primaryKey: ['entry_id', 'buyer_id'],
    indexes: { buyer: ['buyer_id'] },
  }),
  addColumn('spillway_keys', 'expires_at', 'integer?'),
  addColumn('spillway_keys', 'sales', 'text?'),
  deriveRows<SettingsRow>(
    'spillway_settings',
    {
      into: 'spillway_activity',
      reads: ['changed_at', 'actor', 'patch'],
      writes: ['id', 'kind', 'actor', 'sale_id', 'body'],
    },
    entryOf,
  ),
];
