import { subscribeTopicsOnce } from '../features/topics/job.ts';
import { Gate } from '../gate/gate.ts';
import { CommitNotices } from '../journal/notices.ts';
import { StartError } from '../platform/errors.ts';
import { connectChecked, createRedis, type RedisClient } from '../platform/redis/connection.ts';
import { Keys } from '../platform/redis/keys.ts';
import type { Database } from '../platform/sql/database.ts';
import { type Deployment, migrate } from '../platform/sql/migrations/migrate.ts';
import { openDatabase } from '../platform/sql/open.ts';
import type { Log } from '../platform/telemetry/log.ts';
import type { Broker } from '../queue/brokers/broker.ts';
import { openBroker } from '../queue/brokers/open-broker.ts';
import { RelayedQueue } from '../queue/brokers/relay.ts';
import type { OrderQueue } from '../queue/queue.ts';
import { RedisStreamQueue } from '../queue/redis-stream.ts';
import type { Config } from './config.ts';

/** What a process connects to. The gate, the queue and the notices come together with Redis, or not at all. */
export interface Stores {
  database: Database;
  deployment: Deployment;
  redis?: RedisClient;
  gate?: Gate;
  queue?: OrderQueue;
  notices?: CommitNotices;
  broker?: Broker | undefined;
}

/** Registers how to close something that was opened. */
export type Defer = (close: () => unknown) => void;

export async function openStores(config: Config, log: Log, defer: Defer): Promise<Stores> {
  const database = await openDatabase(config.database);
  defer(() => database.dialect.close());
  const deployment = await explaining(config.database, migrate(database, { report: (message) => log.info(message) }));
  for (const warning of (await database.dialect.warnings?.()) ?? []) log.warn(warning);
  if (config.redisUrl === undefined) return { database, deployment };

  const redis = createRedis(config.redisUrl);
  defer(() => redis.disconnect());
  await connectChecked(redis, log);
  const keys = new Keys(deployment.id);
  const { redisUrl, queueUrl } = config;
  const stream = new RedisStreamQueue({ redis, keys, log });
  const deploymentId = deployment.id;
  const broker = queueUrl === undefined ? undefined : await openBroker({ url: queueUrl, deploymentId, log });
  defer(() => broker?.close());
  const queue = broker ? new RelayedQueue({ stream, broker, redis, keys, deploymentId, log }) : stream;
  if (broker) await subscribeTopicsOnce(database);
  const notices = new CommitNotices(redis, () => createRedis(redisUrl), keys.commits);
  return { database, deployment, redis, gate: new Gate(redis, keys), queue, notices, broker };
}

/** Turns a failure of the first work on a database into an error that names the setting and the fix. */
export async function explaining<T>(config: Config['database'], work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof StartError) throw error;
    const { message, code } = ((error as Error).cause ?? error) as Error & { code?: string };
    const [setting, fix] =
      config.kind === 'sqlite'
        ? ['SPILLWAY_DATA_DIR', 'Check that the folder can be written to and that its disk has room.']
        : [
            'SPILLWAY_DATABASE_URL',
            'Check that the server is up, that the database exists, and that the user may create tables or `spillway migrate` has been run.',
          ];
    throw new StartError(`The database at ${setting} cannot be used: ${message || code}. ${fix}`);
  }
}
