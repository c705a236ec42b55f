import type { MariadbLedger } from '../stage/mariadb.ts';
import type { Stage } from '../stage/stage.ts';
import { until } from '../until.ts';
import { type Fault, postgresOf, readinessOf, type Scene, untilWell } from './fault.ts';
import { followRunbook } from './runbook.ts';

/** No order can be made without these. */
const RIGHTS = [
  'insert on spillway_orders',
  'insert on spillway_holdings',
  'insert on spillway_journal',
  'update on spillway_items',
  'update on spillway_sales',
];
const LOST_RESULTS = 5;

/** The database's address now leads to the new primary. Open connections stay where they are. */
function moveAddress({ ledger, instances, proxiesOf }: Stage): void {
  for (const instance of instances) proxiesOf(instance).sql.moveTo(Number(new URL(ledger.url).port));
}

/** `ids` are the sale's results in the copy that will replace the ledger. */
async function outgrow({ stage, saleId, notes }: Scene, ids: string[]): Promise<void> {
  notes.backup = ids;
  await until('orders that the copy lacks', async () => {
    const rows = await stage.ledger.query('select 1 from spillway_orders where sale_id = $1', saleId);
    return rows.length >= ids.length + LOST_RESULTS;
  });
}

async function promote(stage: Stage): Promise<void> {
  await postgresOf(stage).promoteStandby();
  moveAddress(stage);
}

const allWell = ({ stage }: Scene): Promise<void> => untilWell(stage, stage.instances);

export const databaseRestarted: Fault = {
  target: 'database',
  database: 'postgres',
  harms: ['ledger away'],
  async strike({ stage }) {
    const { primary } = postgresOf(stage);
    await primary.kill();
    return primary.restart;
  },
};

export const databaseRestored: Fault = {
  target: 'database',
  database: 'postgres',
  harms: ['ledger away', 'ledger lost'],
  prepare: async (scene) => outgrow(scene, await postgresOf(scene.stage).backUp(scene.saleId)),
  async strike({ stage }) {
    await postgresOf(stage).drop();
    return () => postgresOf(stage).restore();
  },
  recover: followRunbook,
};

export const standbyPromoted: Fault = {
  target: 'database',
  database: 'postgres',
  harms: ['ledger away'],
  setUp: (stage) => postgresOf(stage).addStandby(),
  async strike({ stage }) {
    await postgresOf(stage).shutDown();
    return () => promote(stage);
  },
  recover: allWell,
};

export const staleStandbyPromoted: Fault = {
  target: 'database',
  database: 'postgres',
  harms: ['ledger away', 'ledger lost'],
  setUp: (stage) => postgresOf(stage).addStandby(),
  prepare: async (scene) => outgrow(scene, await postgresOf(scene.stage).detachStandby(scene.saleId)),
  async strike({ stage }) {
    // It ends at once, as in a crash. Unlike SIGKILL, this leaves no shared memory behind.
    await postgresOf(stage).primary.kill('SIGQUIT');
    return () => promote(stage);
  },
  recover: followRunbook,
};

export const mariadbSwitchover: Fault = {
  target: 'database',
  database: 'mariadb',
  harms: ['ledger away'],
  async strike({ stage }) {
    const { pair } = stage.ledger as MariadbLedger;
    await pair.switchOver();
    return () => moveAddress(stage);
  },
  async recover(scene) {
    await allWell(scene);
    await (scene.stage.ledger as MariadbLedger).pair.follow();
  },
};

export const grantLost: Fault = {
  target: 'database',
  // They bring the worker the order on which it finds out.
  needs: ['worker', 'redis'],
  database: 'postgres',
  harms: [],
  async strike({ stage, random }) {
    const grant = await postgresOf(stage).revoke(RIGHTS[Math.floor(random() * RIGHTS.length)] as string);
    await until('the worker to say that it cannot write', async () => {
      return (await readinessOf(stage, stage.worker)).detail === 'The database rejects writes.';
    });
    return grant;
  },
  recover: allWell,
};
