import { type RowOf, table } from '../../platform/sql/table.ts';

/** One row for each room that somebody has entered, whatever the size of its crowd. */
export const ROOMS = table('spillway_rooms', {
  sale_id: 'key',
  /** The row counts only for a sale with this seed. */
  seed_hash: 'key',
  /** JSON: the parts of `Counts`, which gateways write. They are apart, so that a report writes only what it changes. */
  early: 'text',
  late: 'text',
  admitted: 'text',
  /** JSON: the `Progress`, which schedulers write. */
  progress: 'text',
});
export type RoomRow = RowOf<typeof ROOMS>;

declare module '../../platform/sql/table.ts' {
  interface Tables {
    spillway_rooms: RoomRow;
  }
}
