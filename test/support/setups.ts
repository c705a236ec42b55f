import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { apiAt } from './api.ts';
import { type Env, spawnEngine, startEngine } from './engine.ts';
import { type DatabaseKind, describeWith, freshDatabase, type ServerKind, sharedRedisUrl } from './shared.ts';

interface Setup {
  needs: ServerKind[];
  /** Whether several instances may run on the same stores at once. */
  manyInstances: boolean;
  /** Makes empty stores, and returns the settings that point an engine at them. */
  open(): Promise<{ env: Env; drop?: () => Promise<void> }>;
}

function redisWith(kind: DatabaseKind): Setup {
  return {
    needs: ['redis', kind],
    manyInstances: true,
    async open() {
      const database = await freshDatabase(kind);
      return {
        env: { SPILLWAY_DATABASE_URL: database.url, SPILLWAY_REDIS_URL: sharedRedisUrl() },
        drop: () => database.drop(),
      };
    },
  };
}

const SETUPS = {
  embedded: { needs: [], manyInstances: false, open: async () => ({ env: {} }) },
  'redis+postgres': redisWith('postgres'),
  'redis+mysql': redisWith('mysql'),
  'redis+mariadb': redisWith('mariadb'),
} satisfies Record<string, Setup>;

export type SetupName = keyof typeof SETUPS;

/** Where a suite runs unless it says otherwise: once without Redis, and once with. */
const USUAL: SetupName[] = ['embedded', 'redis+postgres'];

/** The usual set-ups that have a gate and a queue, for a suite's `only`. */
export const WITH_REDIS = USUAL.filter((name) => (SETUPS[name] as Setup).needs.includes('redis'));

/** One set-up for each database, for the `only` of a suite that must run on them all. */
export const EVERY_DATABASE = Object.keys(SETUPS) as SetupName[];

interface SuiteOptions {
  only?: SetupName[];
  /** Settings for every instance of the suite. */
  env?: Env;
  /** False when the tests start every instance themselves. */
  autostart?: boolean;
  /** True when each test needs empty stores, because it counts all that they hold or leaves them changed. */
  freshStores?: boolean;
}

/**
 * Declares a suite once for each usual set-up, with empty stores and one running instance.
 *
 *     eachSetup('buying', ({ api }) => {
 *       it('sells a unit', async () => {
 *         const sale = await api.createSale({ stock: 1 });
 *         expect(await api.buyer('ann').purchase(sale)).toMatchObject({ status: 'SUCCESS' });
 *       });
 *     });
 */
export function eachSetup(name: string, suite: (deployment: Deployment) => void, options: SuiteOptions = {}) {
  for (const setupName of options.only ?? USUAL) {
    describeWith(SETUPS[setupName].needs, `${name} (${setupName})`, () => {
      suite(deploy(setupName, options));
    });
  }
}

export type Deployment = ReturnType<typeof deploy>;

function deploy(name: SetupName, { env = {}, autostart = true, freshStores = false }: SuiteOptions) {
  const setup: Setup = SETUPS[name];
  const settings: Env = {};
  const cleanups: (() => unknown)[] = [];
  let suiteCleanups = 0;
  let firstUrl = '';

  async function cleanUpTo(count: number) {
    const failures: unknown[] = [];
    for (const cleanup of cleanups.splice(count).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw new AggregateError(failures, 'Cleaning up failed');
  }

  async function start(overrides: Env = {}) {
    const instance = await startEngine({ ...settings, ...overrides });
    cleanups.push(instance.stop);
    return instance;
  }

  async function spawn(overrides: Env = {}) {
    const instance = await spawnEngine({ ...settings, ...overrides });
    cleanups.push(instance.kill);
    return instance;
  }

  async function open() {
    const folder = await mkdtemp(join(tmpdir(), 'spillway-test-'));
    cleanups.push(() => rm(folder, { recursive: true, force: true }));
    const stores = await setup.open();
    if (stores.drop) cleanups.push(stores.drop);
    Object.assign(settings, { SPILLWAY_DATA_DIR: folder }, stores.env, env);
    if (autostart) firstUrl = (await start()).url;
  }

  if (!freshStores) beforeAll(open);
  beforeEach(async () => {
    suiteCleanups = cleanups.length;
    if (freshStores) await open();
  });
  afterEach(() => cleanUpTo(suiteCleanups));
  afterAll(() => cleanUpTo(0));

  return {
    name,
    manyInstances: setup.manyInstances,
    /** The suite's settings, with the stores' URLs. Filled in before the first test. */
    env: settings,
    /** A client of the instance that was started for the suite. */
    api: apiAt(() => firstUrl),
    /** Another instance on the same stores. One started in a test stops when that test ends. */
    start,
    /** Like `start`, as a real process. */
    spawn,
  };
}
