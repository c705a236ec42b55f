import { readDatabaseConfig } from '../app/config.ts';
import { explaining } from '../app/stores.ts';
import { StartError } from '../platform/errors.ts';
import { DDL, type DialectName } from '../platform/sql/dialects/ddl.ts';
import { migrate, migrationSql, pendingSql } from '../platform/sql/migrations/migrate.ts';
import { openDatabase } from '../platform/sql/open.ts';

export interface MigrateOptions {
  print?: boolean;
  dialect?: DialectName;
}

/** Gives what to print. */
export async function run({ print, dialect }: MigrateOptions, env: NodeJS.ProcessEnv): Promise<string> {
  if (dialect && !print) throw new StartError('--dialect needs --print. To migrate, set SPILLWAY_DATABASE_URL.');
  if (dialect) return asScript(migrationSql(DDL[dialect], 0));

  const config = readDatabaseConfig(env);
  const database = await openDatabase(config);
  try {
    const pending = await explaining(config, pendingSql(database));
    if (print) return asScript(pending);
    await explaining(config, migrate(database));
    return pending.length === 0 ? 'The schema was already up to date.\n' : 'The schema is now up to date.\n';
  } finally {
    await database.dialect.close();
  }
}

function asScript(statements: string[]): string {
  return statements.map((statement) => `${statement};\n`).join('');
}
