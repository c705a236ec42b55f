import type { Dialect } from '../dialect.ts';

export function cursors(ddl: Pick<Dialect, 'createTable'>): string[] {
  return [
    ...ddl.createTable({
      name: 'spillway_cursors',
      columns: {
        subscription: 'key',
        sale_id: 'key',
        number: 'integer',
        entry_id: 'key',
        skipped: 'integer',
        owner: 'key',
        leased_until: 'integer',
      },
      primaryKey: ['subscription', 'sale_id'],
    }),
    `insert into spillway_cursors select concat('webhook:', webhook_id), sale_id, entry_number, entry_id, skipped, '', 0 from spillway_webhook_cursors`,
    `insert into spillway_cursors select 'topics', sale_id, number, entry_id, 0, '', 0 from spillway_topic_cursors`,
    'drop table spillway_webhook_cursors',
    'drop table spillway_topic_cursors',
  ];
}
