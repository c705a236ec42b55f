import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { createPostgresDatabase } from '../../test/support/servers/postgres.ts';
import { type Recipe, supervise } from '../../test/support/servers/supervise.ts';
import { type Server, startPostgres, startRedis } from '../../test/support/servers.ts';
import { CONCURRENCY_KEY, READY_LINE } from '../baseline/names.ts';
import { type Secrets, Shop } from './shop.ts';

const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export interface Baseline {
  shop: Shop;
  setConcurrency(transactions: number): Promise<void>;
}

/** One Redis and one PostgreSQL, and the engines that a scenario starts on them, each with a database of its own. */
export class Stage {
  readonly #redis: Server;
  readonly #postgres: Server;
  readonly #secrets: Secrets = {
    adminKey: randomBytes(24).toString('hex'),
    jwtSecret: randomBytes(24).toString('hex'),
  };
  readonly #cleanups: (() => unknown)[] = [];

  static async open(): Promise<Stage> {
    return new Stage(await startRedis(), await startPostgres());
  }

  private constructor(redis: Server, postgres: Server) {
    this.#redis = redis;
    this.#postgres = postgres;
    this.#cleanups.push(redis.stop, postgres.stop);
  }

  /** The built program, with nothing set but where it listens, where it stores, and its secrets. */
  async startSpillway(setup: 'redis-postgres' | 'embedded'): Promise<Shop> {
    const stores = setup === 'redis-postgres' && {
      SPILLWAY_REDIS_URL: this.#redis.url,
      SPILLWAY_DATABASE_URL: (await createPostgresDatabase(this.#postgres.url)).url,
    };
    const server = await this.#startNode({
      name: 'serve',
      args: [fromRoot('dist/cli/main.js'), 'serve'],
      env: (port) => ({
        SPILLWAY_PORT: String(port),
        SPILLWAY_ADMIN_KEY: this.#secrets.adminKey,
        SPILLWAY_JWT_SECRET: this.#secrets.jwtSecret,
        ...stores,
      }),
      isReady: (log) => /listening/i.test(log),
    });
    return this.#shopAt(server);
  }

  async startBaseline(): Promise<Baseline> {
    const database = await createPostgresDatabase(this.#postgres.url);
    const start = (half: string) =>
      this.#startNode({
        name: `baseline-${half}`,
        args: ['--import', import.meta.resolve('tsx'), fromRoot(`bench/baseline/${half}.ts`)],
        env: (port) => ({
          PORT: String(port),
          REDIS_URL: this.#redis.url,
          DATABASE_URL: database.url,
          JWT_SECRET: this.#secrets.jwtSecret,
        }),
        isReady: (log) => log.includes(READY_LINE),
      });
    const gateway = await start('gateway');
    await start('consumer');

    const redis = new Redis(this.#redis.url);
    this.#cleanups.push(() => redis.disconnect());
    return {
      shop: this.#shopAt(gateway),
      async setConcurrency(transactions) {
        await redis.set(CONCURRENCY_KEY, transactions);
      },
    };
  }

  async close(): Promise<void> {
    for (const cleanup of this.#cleanups.toReversed()) await cleanup();
  }

  async #startNode({ name, args, env, isReady }: NodeProgram): Promise<Server> {
    const server = await supervise({
      name,
      command: ({ port }) => ({ program: process.execPath, args, env: { TMPDIR: process.env.TMPDIR, ...env(port) } }),
      isReady,
      url: (port) => `http://127.0.0.1:${port}`,
      stopSignal: 'SIGKILL',
    });
    this.#cleanups.push(server.stop);
    return server;
  }

  #shopAt(server: Server): Shop {
    const shop = new Shop(server, this.#secrets);
    this.#cleanups.push(() => shop.close());
    return shop;
  }
}

interface NodeProgram extends Pick<Recipe, 'name' | 'isReady'> {
  args: string[];
  env(port: number): NodeJS.ProcessEnv;
}
