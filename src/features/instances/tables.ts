import { type RowOf, table } from '../../platform/sql/table.ts';

export const INSTANCES = table('spillway_instances', {
  id: 'key',
  host: 'key',
  pid: 'integer',
  /** Comma-separated. */
  roles: 'key',
  version: 'key',
  started_at: 'integer',
  seen_at: 'integer',
  stats: 'text',
});
export type InstanceRow = RowOf<typeof INSTANCES>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_instances: InstanceRow;
  }
}
