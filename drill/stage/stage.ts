import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { createSigner } from 'fast-jwt';
import { Keys } from '../../src/platform/redis/keys.ts';
import { type Call, type Heard, Wire } from '../../src/tools/crowd/wire.ts';
import { type FaultProxy, openProxy } from '../../test/support/fault-proxy.ts';
import { until } from '../until.ts';
import { Instance } from './instance.ts';
import { type DatabaseName, type Ledger, ledgers } from './ledger.ts';
import { hasRedisProxies, type StackName, stacks } from './stacks.ts';

const PROGRAM = join(import.meta.dirname, '../../dist/cli/main.js');
const DAY_MS = 86_400_000;

export type Stage = Awaited<ReturnType<typeof build>>;
/** Between one instance and its stores. */
type Proxies = { sql: FaultProxy; redis: FaultProxy | undefined };
type Keep = <T extends { close(): unknown }>(part: T) => T;

/** Starts real servers and a process for each role, two for the gateway. One stage serves many drills, one at a time. */
export async function openStage(stackName: StackName, database: DatabaseName = 'postgres'): Promise<Stage> {
  const parts: { close(): unknown }[] = [];
  const close = async (): Promise<void> => void (await Promise.all(parts.splice(0).map((part) => part.close())));
  const keep: Keep = (part) => {
    parts.push(part);
    return part;
  };
  try {
    return await build(stackName, database, keep, close);
  } catch (error) {
    await close();
    throw error;
  }
}

async function build(stackName: StackName, database: DatabaseName, keep: Keep, close: () => Promise<void>) {
  const stack = keep(await stacks[stackName]());
  const ledger = keep<Ledger>(await ledgers[database]());
  const adminKey = randomBytes(24).toString('hex');
  const jwtSecret = randomBytes(24).toString('hex');
  const proxies = new Map<Instance, Proxies>();
  async function instance(name: string, roles = name): Promise<Instance> {
    const sql = keep(await openProxy(ledger.url));
    const redis = hasRedisProxies(stackName)
      ? keep(await openProxy(stack.env.SPILLWAY_REDIS_URL as string))
      : undefined;
    const made = new Instance(name, PROGRAM, {
      ...stack.env,
      ...(redis && { SPILLWAY_REDIS_URL: redis.url }),
      SPILLWAY_DATABASE_URL: sql.url,
      SPILLWAY_ADMIN_KEY: adminKey,
      SPILLWAY_JWT_SECRET: jwtSecret,
      SPILLWAY_ROLES: roles,
    });
    proxies.set(made, { sql, redis });
    return keep(made);
  }
  const gateways = [await instance('gateway 1', 'gateway'), await instance('gateway 2', 'gateway')] as const;
  const [worker, scheduler, admin] = [await instance('worker'), await instance('scheduler'), await instance('admin')];
  const pages = await instance('catalog and push', 'catalog,push');
  const instances = [...gateways, worker, scheduler, admin, pages];
  await Promise.all(instances.map((each) => each.start()));

  const fronts = (await Promise.all(gateways.map((gateway) => openProxy(gateway.url)))).map(keep);
  const [meta] = await ledger.query<{ value: string }>("select value from spillway_meta where name = 'deployment'");
  const wire = keep(new Wire(8));
  const sign = createSigner({ key: jwtSecret, algorithm: 'HS256', expiresIn: DAY_MS });
  const callAdmin = (call: Call): Promise<Heard> => wire.send(admin.url, { ...call, bearer: adminKey });

  return {
    stack,
    database,
    ledger,
    proxiesOf: (each: Instance): Proxies => proxies.get(each) as Proxies,
    /** Between the crowd and each gateway. */
    fronts,
    gateways,
    worker,
    scheduler,
    admin,
    pages,
    instances,
    adminKey,
    keys: new Keys(meta?.value as string),
    jwtOf: (sub: string, claims: object = {}): string => sign({ ...claims, sub }),
    wire,
    callAdmin,
    /** An operator's call, repeated until it succeeds. */
    async operate<T>(method: Call['method'], path: string, body?: object): Promise<T> {
      let heard: Heard | undefined;
      await until(`${method} ${path}`, async () => {
        heard = await callAdmin({ method, path, body });
        return heard.status !== 0 && heard.status !== 503;
      });
      if (!heard || heard.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(heard?.reply)}`);
      return heard.reply as T;
    },
    close,
  };
}
