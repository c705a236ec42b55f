import { type Contender, contest, type Entrant, type Scenario } from '../harness/compare.ts';
import { ledgerOf, MINTED_NOTE, openSoldOut, timeAnswers, timeOrders, turnAway } from '../harness/selling.ts';
import type { Purchase, Shop } from '../harness/shop.ts';
import type { Stage } from '../harness/stage.ts';
import type { BuyerRequest } from '../harness/wrk.ts';

const spillway = (stage: Stage) => stage.startSpillway('redis-postgres');
const nothing = (stage: Stage) => stage.startPeer('peers/nothing.ts');

interface Read {
  id: string;
  name: string;
  target: number;
  /** The request that this buyer would make. */
  request(purchase: Purchase): BuyerRequest;
  prepare(shop: Shop, size: number): Promise<Contender['measure']>;
}

const soldOut: Read = {
  id: 'sold-out',
  name: 'Sold-out answers',
  target: 0.7,
  request: (purchase) => purchase,
  async prepare(shop) {
    const saleId = await openSoldOut(shop);
    return (size) => turnAway(shop, saleId, size);
  },
};

const polls: Read = {
  id: 'polls',
  name: 'Polls',
  target: 0.7,
  request: ({ jwt, body: { saleId, token } }) => ({
    method: 'GET',
    path: `/seckill/result/poll?saleId=${saleId}&requestId=${token.split('.')[0]}`,
    jwt,
  }),
  async prepare(shop, size) {
    const saleId = await shop.openSale(size);
    const winners = await shop.preparePurchases(saleId, size);
    await timeOrders(shop, winners, ledgerOf(shop, saleId));
    return repeatable(shop, saleId, winners.map(polls.request), '200 SUCCESS');
  },
};

const pageOf = (saleId: string): BuyerRequest => ({ method: 'GET', path: `/seckill/sales/${saleId}` });

const page: Read = {
  id: 'page',
  name: 'Sale-page reads',
  target: 0.9,
  request: ({ body }) => pageOf(body.saleId),
  async prepare(shop, size) {
    const saleId = await shop.openSale(size);
    return repeatable(shop, saleId, Array(size).fill(pageOf(saleId)), '200 OPEN');
  },
};

function repeatable(shop: Shop, saleId: string, requests: BuyerRequest[], right: string): Contender['measure'] {
  return async (size) => {
    const sample = await timeAnswers(shop, requests.slice(0, size), right);
    await shop.audit(saleId);
    return sample;
  };
}

function pair({ id, name, target, request, prepare }: Read): Entrant[] {
  const against = `${id}-nothing`;
  const idle: Entrant['start'] = async (stage, options) => {
    const [shop, { url, pid }] = [await stage.shared(spillway), await stage.shared(nothing)];
    const requests = (await shop.preparePurchases(await shop.openSale(1), options.size)).map(request);
    return {
      name: `${name}, a Fastify route that does nothing`,
      measure: (size) => timeAnswers({ url, programs: { engine: [pid] } }, requests.slice(0, size), '200 NOTHING'),
    };
  };
  const start: Entrant['start'] = async (stage, { size }) => ({
    name: `${name}, Spillway`,
    measure: await prepare(await stage.shared(spillway), size),
  });
  return [
    { id: against, peer: true, start: idle },
    { id, against, target, start },
  ];
}

export const reads: Scenario = {
  title: 'Answers that write nothing, on Redis and PostgreSQL',
  unit: 'answers/s',
  size: 50_000,
  notes: [
    MINTED_NOTE,
    'Every sold-out answer goes to a new buyer. Each winner polls once a run, with the JWT of the purchase, and gets the order.',
    'The route that does nothing gets the same kind of request, parses its body or query, and answers with one short member.',
  ],
  ...contest([soldOut, polls, page].flatMap(pair)),
};
