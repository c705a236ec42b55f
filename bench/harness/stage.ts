import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import Sqlite from 'libsql';
import { Tokens } from '../../src/checkout/tokens.ts';
import { type DatabaseConfig, openDatabase } from '../../src/platform/sql/open.ts';
import { pathOf, type Runtime } from '../../test/support/runtimes.ts';
import { createMysqlDatabase } from '../../test/support/servers/mysql.ts';
import { createPostgresDatabase } from '../../test/support/servers/postgres.ts';
import { type Place, type Recipe, supervise } from '../../test/support/servers/supervise.ts';
import { type Server, startMariadb, startPostgres, startRedis } from '../../test/support/servers.ts';
import { READY_LINE } from '../baseline/names.ts';
import type { Programs } from './cpu.ts';
import { type Extras, type Secrets, Shop } from './shop.ts';

export const fromRoot = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export type Setup = 'redis-postgres' | 'redis-mariadb' | 'embedded';

export interface Build {
  name: string;
  /** The folder that holds its `dist`. */
  folder: string;
  runtime: Runtime;
}

/** The paths of a build's `spillway` program, and of what runs it. */
export interface Spillway {
  runtime: string;
  script: string;
}

/** A new database, and the servers that an engine on it uses. */
export interface Stores {
  setup: Setup;
  /** Empty for `embedded`. */
  databaseUrl: string;
  programs: Programs;
}

const postgres = async (stage: Stage) => stage.own(await startPostgres());
const mariadb = async (stage: Stage) => stage.own(await startMariadb());

/** The servers of one scenario, and the engines that it starts on them, each with a database of its own. */
export class Stage {
  /** The `spillway` program of the build that is measured. */
  readonly program: Spillway;
  readonly runtime: Runtime;
  readonly redisServer: Server;
  readonly redis: Redis;
  readonly secrets: Secrets = {
    adminKey: randomBytes(24).toString('hex'),
    jwtSecret: randomBytes(24).toString('hex'),
  };
  readonly #profileFolder: string | undefined;
  readonly #shared = new Map<unknown, unknown>();
  readonly #cleanups: (() => unknown)[] = [];

  /** Gives `use` a new stage, and stops its servers afterwards. */
  static async with<T>(build: Build, profileFolder: string | undefined, use: (stage: Stage) => Promise<T>): Promise<T> {
    const stage = new Stage(await startRedis(), build, profileFolder);
    try {
      return await use(stage);
    } finally {
      for (const cleanup of stage.#cleanups.toReversed()) await cleanup();
    }
  }

  private constructor(redis: Server, build: Build, profileFolder: string | undefined) {
    this.program = { runtime: pathOf(build.runtime), script: join(build.folder, 'dist/cli/main.js') };
    this.runtime = build.runtime;
    this.#profileFolder = profileFolder;
    this.redisServer = this.own(redis);
    this.redis = new Redis(redis.url);
    this.defer(() => this.redis.disconnect());
  }

  /** Runs `start` once, however many contenders need what it makes. */
  shared<T>(start: (stage: Stage) => Promise<T>): Promise<T> {
    if (!this.#shared.has(start)) this.#shared.set(start, start(this));
    return this.#shared.get(start) as Promise<T>;
  }

  async createStores(setup: Setup): Promise<Stores> {
    if (setup === 'embedded') return { setup, databaseUrl: '', programs: {} };
    const [start, create] =
      setup === 'redis-postgres' ? [postgres, createPostgresDatabase] : [mariadb, createMysqlDatabase];
    const { url, pid } = await this.shared(start);
    return {
      setup,
      databaseUrl: (await create(url)).url,
      programs: { Redis: [this.redisServer.pid], database: [pid] },
    };
  }

  async startSpillway(setup: Setup): Promise<Shop> {
    const stores = await this.createStores(setup);
    return this.shopOf(await this.serve(stores), stores);
  }

  /** The built program, with nothing set but where it listens, where it stores, its secrets, and any `roles`. */
  async serve({ setup, databaseUrl }: Stores, roles?: string[]): Promise<Engine> {
    const profile = this.#profileFolder && ['--cpu-prof', `--cpu-prof-dir=${join(this.#profileFolder, setup)}`];
    let dataDir = '';
    const server = await this.#start({
      name: 'serve',
      program: this.program.runtime,
      args: [...(profile || []), this.program.script, 'serve'],
      env: ({ port, folder }) => {
        dataDir = join(folder, 'spillway-data');
        return {
          SPILLWAY_PORT: String(port),
          SPILLWAY_ADMIN_KEY: this.secrets.adminKey,
          SPILLWAY_JWT_SECRET: this.secrets.jwtSecret,
          SPILLWAY_ROLES: roles?.join(),
          ...(databaseUrl && { SPILLWAY_REDIS_URL: this.redisServer.url, SPILLWAY_DATABASE_URL: databaseUrl }),
        };
      },
      isReady: (log) => /listening/i.test(log),
      // A profile is written only when the process exits by itself.
      stopSignal: profile ? 'SIGTERM' : 'SIGKILL',
    });
    const kind = setup === 'redis-postgres' ? 'postgres' : 'mysql';
    return { server, database: setup === 'embedded' ? { kind: 'sqlite', dataDir } : { kind, url: databaseUrl } };
  }

  /** A shop that mints tokens with the key in the engine's database. */
  async shopOf({ server, database }: Engine, { programs }: Stores): Promise<Shop> {
    const tokenKey = await readTokenKey(database);
    return this.shopAt(server, { tokens: new Tokens(tokenKey), programs: { engine: [server.pid], ...programs } });
  }

  /** Runs a program under `bench/` that prints `READY_LINE`. Peers always run on Node. */
  startPeer(path: string, env: NodeJS.ProcessEnv = {}): Promise<Server> {
    return this.#start({
      name: 'peer',
      program: process.execPath,
      args: ['--import', import.meta.resolve('tsx'), fromRoot(`bench/${path}`)],
      env: ({ port }) => ({
        PORT: String(port),
        REDIS_URL: this.redisServer.url,
        JWT_SECRET: this.secrets.jwtSecret,
        ...env,
      }),
      isReady: (log) => log.includes(READY_LINE),
      stopSignal: 'SIGKILL',
    });
  }

  shopAt(server: Server, extras: Extras): Shop {
    const shop = new Shop(server, this.secrets, extras);
    this.defer(() => shop.close());
    return shop;
  }

  own(server: Server): Server {
    this.defer(server.stop);
    return server;
  }

  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  async #start({ program, args, env, ...recipe }: Script): Promise<Server> {
    const server = await supervise({
      ...recipe,
      command: (place) => ({ program, args, env: { TMPDIR: process.env.TMPDIR, ...env(place) } }),
      url: (port) => `http://127.0.0.1:${port}`,
    });
    return this.own(server);
  }
}

/** It only reads, because the ledger may belong to another commit's build, with another schema. */
async function readTokenKey(config: DatabaseConfig): Promise<Buffer> {
  if (config.kind !== 'sqlite') {
    const ledger = await openDatabase(config);
    const { value } = await ledger
      .read((db) =>
        db.selectFrom('spillway_meta').select('value').where('name', '=', 'token_key').executeTakeFirstOrThrow(),
      )
      .finally(() => ledger.dialect.close());
    return Buffer.from(value, 'hex');
  }
  // The ledger's own driver wants the folder to itself. SQLite allows a reader beside the engine.
  const file = new Sqlite(join(config.dataDir, 'spillway.db'));
  try {
    const row = file.prepare("select value from spillway_meta where name = 'token_key'").get();
    return Buffer.from((row as { value: string }).value, 'hex');
  } finally {
    file.close();
  }
}

export interface Engine {
  server: Server;
  database: DatabaseConfig;
}

interface Script extends Pick<Recipe, 'name' | 'isReady' | 'stopSignal'> {
  program: string;
  args: string[];
  env(place: Place): NodeJS.ProcessEnv;
}
