import type { Stores } from '../engine/engine.ts';
import { Gate } from '../gate/gate.ts';
import type { Database } from '../ledger/database.ts';
import { type Deployment, migrate } from '../ledger/migrate.ts';
import { openDatabase } from '../ledger/open.ts';
import { RedisStreamQueue } from '../queue/redis-stream.ts';
import { connectChecked, createRedis } from '../redis/connection.ts';
import { Keys } from '../redis/keys.ts';
import { StartError } from '../support/errors.ts';
import type { Log } from '../telemetry/log.ts';
import type { Config } from './config.ts';

/** Registers how to close something that was opened. */
export type Defer = (close: () => unknown) => void;

export async function openStores(config: Config, log: Log, defer: Defer): Promise<Stores> {
  const database = await openDatabase(config.database);
  defer(() => database.dialect.close());
  const deployment = await migrateOrExplain(database, config.database);
  if (config.redisUrl === undefined) return { database, deployment };

  const redis = createRedis(config.redisUrl);
  defer(() => redis.disconnect());
  await connectChecked(redis, log);
  const keys = new Keys(deployment.id);
  const queue = new RedisStreamQueue({ url: config.redisUrl, redis, keys, log });
  return { database, deployment, gate: new Gate(redis, keys), queue };
}

export async function migrateOrExplain(database: Database, config: Config['database']): Promise<Deployment> {
  try {
    return await migrate(database);
  } catch (error) {
    if (error instanceof StartError) throw error;
    const { message, code } = ((error as Error).cause ?? error) as Error & { code?: string };
    const [setting, fix] =
      config.kind === 'sqlite'
        ? ['SPILLWAY_DATA_DIR', 'Check that the folder can be written to and that its disk has room.']
        : [
            'SPILLWAY_DATABASE_URL',
            'Check that the server is up, that the database exists, and that the user may create tables.',
          ];
    throw new StartError(`The database at ${setting} cannot be used: ${message || code}. ${fix}`);
  }
}
