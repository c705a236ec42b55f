import { mariadbProgram } from '../../test/support/servers/mysql.ts';
import { requireProgram } from '../../test/support/servers/programs.ts';
import { BASELINE_SHARE, startBaseline, TUNING_NOTE, tunedBaseline } from '../harness/baseline.ts';
import { contest, type Entrant, type Scenario } from '../harness/compare.ts';
import { requireNginx, startNginxLua, startSqlAlone } from '../harness/peers.ts';
import { MINTED_NOTE, sellOut } from '../harness/selling.ts';
import type { Setup } from '../harness/stage.ts';

const TITLE = 'Committed orders on one hot item, from the first HTTP request to the last SQL commit';
const SIZE = 48_000;

function spillway(id: string, stores: string, setup: Setup, target?: Entrant['target']): Entrant {
  return {
    id,
    against: 'baseline',
    target,
    async start(stage) {
      const shop = await stage.startSpillway(setup);
      return { name: `Spillway, ${stores}`, measure: (size) => sellOut(shop, size) };
    },
  };
}

const nginx: Entrant = {
  id: 'nginx',
  peer: true,
  against: 'baseline',
  async start(stage) {
    const shop = await startNginxLua(stage, await stage.shared(startBaseline));
    const name = "nginx + Lua + Redis, the baseline's consumer";
    return { name, share: BASELINE_SHARE, measure: (size) => sellOut(shop, size) };
  },
};

const sqlAlone: Entrant = {
  id: 'sql',
  peer: true,
  against: 'baseline',
  async start(stage) {
    const shop = await startSqlAlone(stage);
    return { name: 'SQL alone, a row for each unit', share: 1 / 4, measure: (size) => sellOut(shop, size) };
  },
};

export const orders: Scenario = {
  title: TITLE,
  unit: 'orders/s',
  size: SIZE,
  notes: [
    MINTED_NOTE,
    TUNING_NOTE,
    'Admitted/s runs to the last answer, while commits go on beside it.',
    'nginx (one worker) and SQL alone (Fastify, 16 connections, SKIP LOCKED) check the JWT, a signed token, the stock and one unit for each buyer.',
    'Those two have no rate limits, sale times, pause, block lists, shedding or metrics, and do not give a resent request its first result.',
  ],
  check: ({ only = 'nginx', against }) => only === 'nginx' && !against && requireNginx(),
  ...contest([
    {
      id: 'baseline',
      peer: true,
      start: async (stage, { size }) => tunedBaseline(stage, await stage.shared(startBaseline), size),
    },
    spillway('spillway', 'Redis + PostgreSQL', 'redis-postgres', { node: 5.5, bun: 7 }),
    spillway('embedded', 'embedded SQLite', 'embedded'),
    nginx,
    sqlAlone,
  ]),
};

export const mariadb: Scenario = {
  title: `${TITLE}, on Redis and MariaDB`,
  unit: 'orders/s',
  size: SIZE,
  notes: [MINTED_NOTE, TUNING_NOTE],
  check: () => requireProgram(mariadbProgram),
  ...contest([
    {
      id: 'baseline',
      peer: true,
      start: async (stage, { size }) => tunedBaseline(stage, await startBaseline(stage, 'redis-mariadb'), size),
    },
    spillway('spillway', 'Redis + MariaDB', 'redis-mariadb'),
  ]),
};
