import { type Figure, measureAloud, type Sample, type Scenario } from '../harness/compare.ts';
import { whole } from '../harness/report.ts';
import { MINTED_NOTE, sell, tally, timeAnswers } from '../harness/selling.ts';
import { sendSteadily } from '../harness/steady.ts';
import { countWork } from '../harness/work.ts';

const PARTS = 10;
const FEW = 1_000;
/** The engine closes a connection that stays unused. */
const FEW_CONNECTIONS = 2;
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
    'That work goes by the clock, and the two times are never quite equal. So the counts are given for a second.',
  ],
  async run(stage, { size }) {
    const shop = await stage.startSpillway('redis-postgres');
    const part = Math.ceil(size / PARTS);
    const saleId = await shop.openSale(WINNERS);
    await sell(shop, saleId, WINNERS);
    await timeAnswers(shop, await shop.preparePurchases(saleId, Math.min(5 * part, 50_000)), SOLD_OUT);

    const samples: Sample[] = [];
    const work = { many: { sql: 0, redis: 0 }, few: { sql: 0, redis: 0 } };
    const seconds = { many: 0, few: 0 };
    for (let done = 1; done <= PARTS; done++) {
      const [many, few] = [await shop.preparePurchases(saleId, part), await shop.preparePurchases(saleId, FEW / PARTS)];
      // No loser came while those were prepared, so the gateway's memory is stale. One loser has it checked again.
      await timeAnswers(shop, await shop.preparePurchases(saleId, 1), SOLD_OUT);
      const measure = (): Promise<Sample> => timeAnswers(shop, many, SOLD_OUT);
      const startedAt = performance.now();
      samples.push(
        await countWork(stage, shop, work.many, () =>
          measureAloud(`${done}/${PARTS}`, { name: 'Losers', measure }, part),
        ),
      );
      const switchedAt = performance.now();
      const perSecond = (1_000 * few.length) / (switchedAt - startedAt);
      const { answers } = await countWork(stage, shop, work.few, () =>
        sendSteadily(shop.url, few, perSecond, FEW_CONNECTIONS),
      );
      seconds.many += (switchedAt - startedAt) / 1_000;
      seconds.few += (performance.now() - switchedAt) / 1_000;
      tally(answers, few.length, [SOLD_OUT]);
    }
    await shop.audit(saleId);
    const compare = (name: string, store: 'sql' | 'redis'): Figure[] => {
      const rate = (crowd: 'many' | 'few'): number => Math.round(work[crowd][store] / seconds[crowd]);
      return [
        { name: `${name} for ${whole(FEW)} losers`, unit: 'calls/s', runs: [rate('few')] },
        { name: `${name} for ${whole(part * PARTS)} losers`, unit: 'calls/s', runs: [rate('many')], aim: rate('few') },
      ];
    };
    return {
      results: [{ id: 'losers', name: 'Sold-out answers', size: part, samples }],
      figures: [...compare('SQL calls', 'sql'), ...compare('Redis commands', 'redis')],
    };
  },
};
