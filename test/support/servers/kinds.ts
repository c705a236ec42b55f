import { createPostgresDatabase, postgresProgram, startPostgres } from './postgres.ts';
import { redisProgram, startRedis } from './redis.ts';

/** The servers that a test run shares. A new row is all that the global setup and `describeWith` need. */
export const serverKinds = {
  redis: { program: redisProgram, start: startRedis },
  postgres: { program: postgresProgram, start: startPostgres },
};

/** Those of them that `freshDatabase` can make a database in. */
export const databaseKinds = {
  postgres: createPostgresDatabase,
};

export type ServerKind = keyof typeof serverKinds;
export type DatabaseKind = keyof typeof databaseKinds;
export type ServerUrls = Partial<Record<ServerKind, string>>;
