// The review of a line, and the events of places and sales.
import { addColumn, addIndex, backfill, dropIndex, type Migration } from './steps.ts';

export const entrants: Migration = [
  addColumn('spillway_places', 'network', 'key?'),
  addColumn('spillway_places', 'reason', 'text?'),
  addColumn('spillway_places', 'lot', 'text?'),
  addColumn('spillway_deliveries', 'lane', 'integer', 0),
  dropIndex('spillway_deliveries', 'by_due'),
  addIndex('spillway_deliveries', 'by_lane', ['webhook_id', 'lane', 'state', 'due_at']),
  // The scheduler announces the start and the end of each sale, but only those that are still to come.
  backfill('spillway_sales', (chunk) => {
    const now = Date.now();
    const next = `case when starts_at > ${now} then starts_at else ends_at end`;
    return `update spillway_sales set line_due = ${next}
      where ends_at > ${now} and visibility <> 'draft' and terms not like '%"rehearsal":true%'
        and (line_due is null or line_due > ${next}) and ${chunk}`;
  }),
];
