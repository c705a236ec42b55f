import type { Server } from '../../test/support/servers.ts';
import { CONCURRENCY_KEY } from '../baseline/names.ts';
import { type Contender, measureAloud } from './compare.ts';
import { sellOut } from './selling.ts';
import type { Shop } from './shop.ts';
import type { Setup, Stage } from './stage.ts';

const CONCURRENCIES = [1, 2, 4, 8, 16];
const TUNING_ROUNDS = 3;

export const TUNING_NOTE = `The baseline's consumer runs at the quickest of ${CONCURRENCIES.join(', ')} transactions at once, by the best of ${TUNING_ROUNDS} short trials each.`;

export interface Baseline {
  shop: Shop;
  gateway: Server;
  consumer: Server;
}

/** A stage has room for one, as its keys in Redis are fixed. */
export async function startBaseline(stage: Stage, setup: Setup = 'redis-postgres'): Promise<Baseline> {
  const { databaseUrl, programs } = await stage.createStores(setup);
  const gateway = await stage.startPeer('baseline/gateway.ts', { DATABASE_URL: databaseUrl });
  const consumer = await stage.startPeer('baseline/consumer.ts', { DATABASE_URL: databaseUrl });
  const shop = stage.shopAt(gateway, { programs: { engine: [gateway.pid, consumer.pid], ...programs } });
  return { shop, gateway, consumer };
}

/**
 * Leaves the consumer at whichever concurrency is quickest for `measure`, and returns it. Other work on the machine
 * can only slow a trial, so the best one decides, and the rounds keep one slow spell from spoiling all of a kind.
 */
export async function tune(stage: Stage, measure: Contender['measure'], runSize: number): Promise<number> {
  const rateAt = async (phase: string, concurrency: number, size: number): Promise<number> => {
    await stage.redis.set(CONCURRENCY_KEY, concurrency);
    return (await measureAloud(phase, { name: `Concurrency ${concurrency}`, measure }, Math.ceil(size))).perSecond;
  };
  // At the widest, so that no trial pays for opening connections.
  await rateAt('warm-up', Math.max(...CONCURRENCIES), runSize / 2);
  let best = { concurrency: 1, rate: 0 };
  for (let round = 0; round < TUNING_ROUNDS; round++) {
    for (const concurrency of CONCURRENCIES) {
      const rate = await rateAt('tuning', concurrency, runSize / 12);
      if (rate > best.rate) best = { concurrency, rate };
    }
  }
  await stage.redis.set(CONCURRENCY_KEY, best.concurrency);
  return best.concurrency;
}

export const BASELINE_SHARE = 1 / 6;

export async function tunedBaseline(stage: Stage, { shop }: Baseline, size: number): Promise<Contender> {
  const measure = (buyers: number) => sellOut(shop, buyers);
  const concurrency = await tune(stage, measure, size * BASELINE_SHARE);
  return { name: `Tutorial baseline, concurrency ${concurrency}`, share: BASELINE_SHARE, measure };
}
