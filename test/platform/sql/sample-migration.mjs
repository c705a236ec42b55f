// A migration with a step of every kind. It is plain JavaScript over the build, so that a child process can run it.
import { MIGRATIONS } from '../../../dist/platform/sql/migrations/all.js';
import * as steps from '../../../dist/platform/sql/migrations/steps.js';

const NOTES = 'spillway_notes';
const WORDS = 'spillway_words';

export const BEFORE = [
  MIGRATIONS[0],
  [
    steps.createTable({
      name: NOTES,
      columns: { owner: 'key', number: 'integer', body: 'text', seen: 'integer', spare: 'integer?' },
      primaryKey: ['owner', 'number'],
      checks: { unseen: 'seen < 1', positive: 'number > 0' },
      indexes: { by_spare: ['spare'] },
    }),
  ],
];

// Every change to a row adds to what is there, so one that runs twice or not at all shows.
export const AFTER = [
  ...BEFORE,
  [
    steps.createTable({ name: WORDS, columns: { word: 'key', uses: 'integer' }, primaryKey: ['word'] }),
    steps.addColumn(NOTES, 'label', 'text', "it's"),
    steps.setCheck(NOTES, 'unseen', 'seen < 100'),
    steps.backfill(NOTES, (chunk) => `update ${NOTES} set seen = seen + 1 where ${chunk}`),
    steps.statement(NOTES, `update ${NOTES} set seen = seen + 10 where number = 1`),
    steps.convertRows(NOTES, { reads: ['body'], writes: ['body'] }, ({ body }) => ({ body: `${body}!` })),
    steps.addIndex(NOTES, 'by_seen', ['seen']),
  ],
  [
    steps.deriveRows(NOTES, { reads: ['body'], where: 'number = 1', into: WORDS, writes: ['word', 'uses'] }, (row) => [
      { word: row.body, uses: 1 },
    ]),
    steps.dropIndex(NOTES, 'by_spare'),
    steps.dropColumn(NOTES, 'spare'),
    steps.dropCheck(NOTES, 'positive'),
    steps.dropTable('spillway_keys'),
    steps.setCheck(NOTES, 'converted', "body like '%!'"),
  ],
];
