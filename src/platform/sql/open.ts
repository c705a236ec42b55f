import { Database } from './database.ts';

export type DatabaseConfig = { kind: 'sqlite'; dataDir: string } | { kind: 'postgres' | 'mysql'; url: string };

/** Loads only the driver that is needed. Nothing connects until the first statement. */
export async function openDatabase(config: DatabaseConfig): Promise<Database> {
  switch (config.kind) {
    case 'sqlite':
      return new Database((await import('./dialects/sqlite.ts')).openSqlite(config.dataDir));
    case 'postgres':
      return new Database((await import('./dialects/postgres.ts')).openPostgres(config.url));
    case 'mysql':
      return new Database((await import('./dialects/mysql.ts')).openMysql(config.url));
  }
}
