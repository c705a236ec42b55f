// Migrates for one whole turn. In the next it is killed at the worst moment: the work is done, and is not yet recorded.
import { migrate } from '../../../dist/platform/sql/migrations/migrate.js';
import { openDatabase } from '../../../dist/platform/sql/open.js';
import { AFTER } from './sample-migration.mjs';

const database = await openDatabase(JSON.parse(process.argv[2]));
const migrator = database.dialect.openMigrator();
let records = 0;
const killer = {
  transformQuery({ node }) {
    const isRecord = /^(update|delete from) spillway_meta .*name = '(migration|conversion)/.test(
      node.sqlFragments?.[0],
    );
    if (isRecord && ++records === 2) process.kill(process.pid, 'SIGKILL');
    return node;
  },
  transformResult: async ({ result }) => result,
};
database.dialect.openMigrator = () => ({
  ...migrator,
  exclusively: (work) => migrator.exclusively((db) => work(db.withPlugin(killer))),
});
await migrate(database, { migrations: AFTER });
await database.dialect.close();
