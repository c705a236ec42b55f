import { measureAloud, type Sample, type Scenario } from '../harness/compare.ts';
import { whole } from '../harness/report.ts';
import { MINTED_NOTE, sell, tally, timeAnswers } from '../harness/selling.ts';
import { sendSteadily } from '../harness/steady.ts';
import { countWork } from '../harness/work.ts';

const PARTS = 10;
const FEW = 1_000;
const WINNERS = 1_000;
const SOLD_OUT = '409 sold_out';

export const losers: Scenario = {
  title: 'What losers cost Redis and PostgreSQL, once a sale is sold out',
  unit: 'answers/s',
  size: 1_000_000,
  notes: [
    MINTED_NOTE,
    `It runs once, in tenths, whatever --repeats says. The sale had ${whole(WINNERS)} winners, and every loser is a new buyer.`,
    `After each tenth, a tenth of ${whole(FEW)} losers comes, spread over the same time. The counts include the engine's background work, and the commands inside Lua scripts.`,
  ],
  async run(stage, { size }) {
    const shop = await stage.startSpillway('redis-postgres');
    const part = Math.ceil(size / PARTS);
    const saleId = await shop.openSale(WINNERS);
    await sell(shop, saleId, WINNERS);
    await timeAnswers(shop, await shop.preparePurchases(saleId, Math.min(5 * part, 50_000)), SOLD_OUT);

    const samples: Sample[] = [];
    const work = { many: { sql: 0, redis: 0 }, few: { sql: 0, redis: 0 } };
    for (let done = 1; done <= PARTS; done++) {
      const [many, few] = [await shop.preparePurchases(saleId, part), await shop.preparePurchases(saleId, FEW / PARTS)];
      const measure = (): Promise<Sample> => timeAnswers(shop, many, SOLD_OUT);
      const startedAt = performance.now();
      samples.push(
        await countWork(stage, shop, work.many, () =>
          measureAloud(`${done}/${PARTS}`, { name: 'Losers', measure }, part),
        ),
      );
      const perSecond = (1_000 * few.length) / (performance.now() - startedAt);
      const { answers } = await countWork(stage, shop, work.few, () => sendSteadily(shop.url, few, perSecond));
      tally(answers, few.length, [SOLD_OUT]);
    }
    await shop.audit(saleId);
    const many = whole(part * PARTS);
    return {
      results: [{ id: 'losers', name: 'Sold-out answers', size: part, samples }],
      figures: [
        { name: `SQL calls for ${whole(FEW)} losers`, unit: 'calls', runs: [work.few.sql] },
        { name: `SQL calls for ${many} losers`, unit: 'calls', runs: [work.many.sql], aim: work.few.sql },
        { name: `Redis commands for ${whole(FEW)} losers`, unit: 'calls', runs: [work.few.redis] },
        { name: `Redis commands for ${many} losers`, unit: 'calls', runs: [work.many.redis], aim: work.few.redis },
      ],
    };
  },
};
