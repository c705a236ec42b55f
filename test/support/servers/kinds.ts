import {
  AWKWARD_DEFAULTS,
  createMysqlDatabase,
  mariadbProgram,
  mysqlProgram,
  startMariadb,
  startMysql,
} from './mysql.ts';
import { createPostgresDatabase, postgresProgram, startPostgres } from './postgres.ts';
import { redisProgram, startRedis } from './redis.ts';

/** The servers that a test run shares. A new row is all that the global setup and `describeWith` need. */
export const serverKinds = {
  redis: { program: redisProgram, start: startRedis },
  postgres: { program: postgresProgram, start: startPostgres },
  mysql: { program: mysqlProgram, start: () => startMysql(AWKWARD_DEFAULTS) },
  mariadb: { program: mariadbProgram, start: () => startMariadb(AWKWARD_DEFAULTS) },
};

/** Those of them that `freshDatabase` can make a database in. */
export const databaseKinds = {
  postgres: createPostgresDatabase,
  mysql: createMysqlDatabase,
  mariadb: createMysqlDatabase,
};

export type ServerKind = keyof typeof serverKinds;
export type DatabaseKind = keyof typeof databaseKinds;

export interface SharedServers {
  installed: ServerKind[];
  redisUrl?: string;
  /** `GET <starterUrl>/<kind>` starts that server unless it is running, and answers with its URL. */
  starterUrl: string;
}
