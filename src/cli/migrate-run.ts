import { readDatabaseConfig } from '../app/config.ts';
import { explaining } from '../app/stores.ts';
import { StartError } from '../platform/errors.ts';
import type { DialectName } from '../platform/sql/dialect.ts';
import { DDL } from '../platform/sql/dialects/ddl.ts';
import { MIGRATIONS } from '../platform/sql/migrations/all.ts';
import { migrate, pendingScript } from '../platform/sql/migrations/migrate.ts';
import { migrationScript } from '../platform/sql/migrations/script.ts';
import { EMPTY_DATABASE } from '../platform/sql/migrations/state.ts';
import { openDatabase } from '../platform/sql/open.ts';

export interface MigrateOptions {
  print?: boolean;
  dialect?: DialectName;
}

/** Gives what to print. Progress goes to stderr. */
export async function run({ print, dialect }: MigrateOptions, env: NodeJS.ProcessEnv): Promise<string> {
  if (dialect && !print) throw new StartError('--dialect needs --print. To migrate, set SPILLWAY_DATABASE_URL.');
  if (dialect) return migrationScript(DDL[dialect], MIGRATIONS, EMPTY_DATABASE);

  const config = readDatabaseConfig(env);
  const database = await openDatabase(config);
  try {
    const pending = await explaining(config, pendingScript(database));
    if (print) return pending;
    await explaining(config, migrate(database, { report: (message) => console.error(message) }));
    return pending === '' ? 'The schema was already up to date.\n' : 'The schema is now up to date.\n';
  } finally {
    await database.dialect.close();
  }
}
