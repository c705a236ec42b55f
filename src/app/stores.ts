import { subscribeTopicsOnce } from '../features/topics/job.ts';
import { Gate } from '../gate/gate.ts';
import { CommitNotices } from '../journal/notices.ts';
import { StartError } from '../platform/errors.ts';
import { loop, pause, type Running, waitAtMost } from '../platform/loop.ts';
import { connectChecked, createRedis, type RedisClient } from '../platform/redis/connection.ts';
import { Keys } from '../platform/redis/keys.ts';
import { checkRisks, refusalOf } from '../platform/risks.ts';
import type { Database } from '../platform/sql/database.ts';
import { type Deployment, migrate } from '../platform/sql/migrations/migrate.ts';
import { openDatabase } from '../platform/sql/open.ts';
import type { Log } from '../platform/telemetry/log.ts';
import type { Broker } from '../queue/brokers/broker.ts';
import { openBroker } from '../queue/brokers/open-broker.ts';
import { RelayedQueue } from '../queue/brokers/relay.ts';
import { withSignedOrders } from '../queue/brokers/signed.ts';
import type { OrderQueue } from '../queue/queue.ts';
import { RedisStreamQueue } from '../queue/redis-stream.ts';
import type { Config } from './config.ts';
import { makeFilesPrivate } from './secrets.ts';

const RECHECK_EVERY_MS = 2_000;
const STOP_WITHIN_MS = 1_000;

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
  for (const warning of config.warnings) log.warn(warning);
  const database = await openDatabase(config.database);
  defer(() => database.dialect.close());
  await checkDatabase(config, database, log);
  const deployment = await explaining(config.database, migrate(database, { report: (message) => log.info(message) }));
  defer(keepChecking(config, database, log).stop);
  log.info({ ...describeStores(config), deployment: deployment.id }, 'using these stores');
  if (config.redisUrl === undefined) return { database, deployment };

  const redis = createRedis(config.redisUrl);
  defer(() => redis.disconnect());
  await connectChecked(redis, config.acceptedRisks, log);
  const keys = new Keys(deployment.id);
  const { redisUrl, queueUrl } = config;
  const stream = new RedisStreamQueue({ redis, keys, log });
  const deploymentId = deployment.id;
  const broker = queueUrl === undefined ? undefined : await openBroker({ url: queueUrl, deploymentId, log });
  defer(() => broker?.close());
  const signed = broker && withSignedOrders(broker, deployment.tokenKey, log);
  const queue = signed ? new RelayedQueue({ stream, broker: signed, redis, keys, deploymentId, log }) : stream;
  if (broker) await subscribeTopicsOnce(database);
  const notices = new CommitNotices(redis, () => createRedis(redisUrl), keys.commits);
  return { database, deployment, redis, gate: new Gate(redis, keys), queue, notices, broker };
}

/** Runs before the migration, so that a database which is refused is left as it was. */
async function checkDatabase(config: Config, database: Database, log: Log): Promise<void> {
  const findings = await explaining(config.database, database.checkServer());
  const risks = config.database.kind === 'sqlite' ? makeFilesPrivate(config.database.dataDir) : findings.risks;
  for (const warning of [...checkRisks(risks, config.acceptedRisks), ...findings.warnings]) log.warn(warning);
}

/** A failover can lead to a server with other settings, and behind a proxy no connection shows that it happened. */
function keepChecking({ acceptedRisks }: Config, database: Database, log: Log): Running {
  const checking = loop('server settings', 0, log, async (signal) => {
    await pause(RECHECK_EVERY_MS, signal);
    if (signal.aborted) return;
    const refusal = refusalOf((await database.checkServer()).risks, acceptedRisks);
    database.unsafe = refusal === undefined ? undefined : new Error(refusal);
  });
  return { stop: () => waitAtMost(STOP_WITHIN_MS, checking.stop()) };
}

/** Without logins and parameters, which hold passwords. */
export function describeStores({ database, redisUrl, queueUrl }: Config): Record<string, string> {
  const shown = (url: string): string => url.replace(/\?.*/s, '').replace(/\/\/.*@/s, '//');
  return {
    database: database.kind === 'sqlite' ? `SQLite in ${database.dataDir}` : shown(database.url),
    redis: shown(redisUrl ?? 'none'),
    queue: shown(queueUrl ?? (redisUrl ? 'Redis Streams' : 'none')),
  };
}

/** A failure of TLS needs other advice than a server that is down. */
function tlsAdvice(kind: 'postgres' | 'mysql', message: string): string | undefined {
  const [mode, authority] = kind === 'postgres' ? ['sslmode', 'sslrootcert'] : ['ssl-mode', 'ssl-ca'];
  if (/certificate|altnames/i.test(message)) {
    return `Name the server's authority in the URL's ${authority}, and use a host name that its certificate has.`;
  }
  if (/\b(SSL|TLS)\b|secure (connection|transport)|encryption/i.test(message)) {
    return `Check that the server lets this user in, and that its TLS settings agree with the URL's ${mode}.`;
  }
  return undefined;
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
            tlsAdvice(config.kind, message) ??
              'Check that the server is up, that the database exists, and that the user may create tables or `spillway migrate` has been run.',
          ];
    throw new StartError(`The database at ${setting} cannot be used: ${message || code}. ${fix}`);
  }
}
