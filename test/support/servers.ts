// Real servers for tests and the benchmark. Nothing behind this file may import vitest.
export { startMariadb, startMysql } from './servers/mysql.ts';
export { startPostgres } from './servers/postgres.ts';
export { freePort } from './servers/programs.ts';
export { startRedis } from './servers/redis.ts';
export { type Standby, startStandby } from './servers/standby.ts';
export type { Server } from './servers/supervise.ts';
