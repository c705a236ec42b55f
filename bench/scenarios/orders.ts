import { startBaseline, TUNING_NOTE, tunedBaseline } from '../harness/baseline.ts';
import { contest, type Entrant, type Scenario } from '../harness/compare.ts';
import { MINTED_NOTE, sellOut } from '../harness/selling.ts';
import type { Setup } from '../harness/stage.ts';

const TITLE = 'Committed orders on one hot item, from the first HTTP request to the last SQL commit';
const SIZE = 48_000;

function spillway(id: string, stores: string, setup: Setup, target: number): Entrant {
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

export const orders: Scenario = {
  title: TITLE,
  unit: 'orders/s',
  size: SIZE,
  notes: [MINTED_NOTE, TUNING_NOTE],
  ...contest([
    { id: 'baseline', start: async (stage, { size }) => tunedBaseline(stage, await stage.shared(startBaseline), size) },
    spillway('spillway', 'Redis + PostgreSQL', 'redis-postgres', 7),
    spillway('embedded', 'embedded SQLite', 'embedded', 6),
  ]),
};

export const mariadb: Scenario = {
  title: `${TITLE}, on Redis and MariaDB`,
  unit: 'orders/s',
  size: SIZE,
  notes: [MINTED_NOTE, TUNING_NOTE],
  ...contest([
    {
      id: 'baseline',
      start: async (stage, { size }) => tunedBaseline(stage, await startBaseline(stage, 'redis-mariadb'), size),
    },
    spillway('spillway', 'Redis + MariaDB', 'redis-mariadb', 4),
  ]),
};
