import { measureAloud, type Sample, type Scenario } from '../harness/compare.ts';
import { whole } from '../harness/report.ts';
import { ledgerOf, MINTED_NOTE, sellOut, timeOrders } from '../harness/selling.ts';

const PARTS = 10;
const MB_PER_MIB = 2 ** 20 / 1e6;

export const million: Scenario = {
  title: 'One sale of a million orders on Redis and PostgreSQL, in tenths, from HTTP to commit',
  unit: 'orders/s',
  size: 1_000_000,
  notes: [
    MINTED_NOTE,
    'It runs once, whatever --repeats says, after a warm-up in another sale. The load rests between tenths while the next buyers are made.',
    'Memory is the resident size of the one process, which has every role.',
  ],
  async run(stage, { size }) {
    const shop = await stage.startSpillway('redis-postgres');
    const part = Math.ceil(size / PARTS);
    await measureAloud(
      'warm-up',
      { name: 'Spillway', measure: (buyers) => sellOut(shop, buyers) },
      Math.ceil(part / 2),
    );

    const saleId = await shop.openSale(part * PARTS);
    // An audit recounts the whole sale, so one at the end covers every tenth.
    const ledger = { ...ledgerOf(shop, saleId), audit: async () => {} };
    const measure = async (buyers: number) => timeOrders(shop, await shop.preparePurchases(saleId, buyers), ledger);
    const samples: Sample[] = [];
    for (let done = 1; done <= PARTS; done++) {
      samples.push(await measureAloud(`${done}/${PARTS}`, { name: 'Spillway', measure }, part));
    }
    const [now, peak] = [await shop.residentMiB(), await shop.residentMiB('peak')];
    await shop.audit(saleId);

    const buyers = `${whole(part * PARTS)} distinct buyers`;
    return {
      results: [
        { id: 'first', name: 'The first tenth', size: part, samples: samples.slice(0, 1) },
        { id: 'last', name: 'The last tenth', against: 'first', target: 0.7, size: part, samples: samples.slice(-1) },
      ],
      figures: [
        { name: 'The ten tenths', unit: 'orders/s', runs: samples.map(({ perSecond }) => Math.round(perSecond)) },
        { name: `Memory after ${buyers}`, unit: 'MB', runs: [now * MB_PER_MIB], aim: 300 },
        { name: 'Memory at its peak', unit: 'MB', runs: [peak * MB_PER_MIB] },
      ],
    };
  },
};
