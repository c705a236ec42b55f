// The race of 10,000 buyers, for any set-up. It starts its own processes, so the suite must have none running.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { bodyOf, expectProblem, item, type Reply, tally } from './api.ts';
import { linesOf } from './model.ts';
import type { Deployment } from './setups.ts';

type Racecourse = Pick<Deployment, 'spawn' | 'manyInstances'>;

const BUYERS = 10_000;
const BUYERS_AT_ONCE = 200;
const MAX_RESENDS = 20;
export const RACE_TIMEOUT_MS = 300_000;

export async function inCrowd(people, act) {
  const results = new Array(people.length);
  const queue = people.entries();
  const lane = async () => {
    for (const [index, person] of queue) results[index] = await act(person, index);
  };
  await Promise.all(Array.from({ length: BUYERS_AT_ONCE }, lane));
  return results;
}

/** A starved machine sheds load. `busy` is no outcome, so a buyer asks again, as any client must. */
async function pastBusy(send: (again: boolean) => Promise<Reply>) {
  for (let tries = 0; ; tries++) {
    const reply = await send(tries > 0);
    if (reply.status !== 503 || tries === MAX_RESENDS) return reply;
    await sleep(Number(reply.headers['retry-after']) * 1_000);
  }
}

async function purchase(buyer, sale, token: string, retry: boolean, fields = {}) {
  const { status, body } = await pastBusy((again) => buyer.buy(sale, { ...fields, token, retry: retry || again }));
  return status === 202 ? buyer.result(sale, body.requestId) : body;
}

/** Each buyer fetches one token and sends it twice at once, through both instances where there are two. */
function race(apis, sale) {
  const ids = Array.from({ length: BUYERS }, (_, index) => `buyer-${index}`);
  return inCrowd(ids, async (id, index) => {
    const here = apis[index % apis.length].buyer(id);
    const there = apis[(index + 1) % apis.length].buyer(id, here.jwt);
    const { token, requestId } = bodyOf(await pastBusy(() => here.send('POST', '/seckill/token', { saleId: sale.id })));
    const outcomes = await Promise.all([purchase(here, sale, token, false), purchase(there, sale, token, true)]);
    return { id, token, requestId, outcomes };
  });
}

const byId = (orders) => orders.toSorted((a, b) => a.id.localeCompare(b.id));

async function spawnAll({ spawn, manyInstances }: Racecourse) {
  const instances = await Promise.all(manyInstances ? [spawn(), spawn()] : [spawn()]);
  return {
    apis: instances.map(({ api }) => api),
    kill: () => Promise.all(instances.map((instance) => instance.kill())),
  };
}

/** Sells 100 units to 100 buyers, and keeps it all through kill -9. */
export async function raceForHundred(deployment: Racecourse) {
  const first = await spawnAll(deployment);
  const sale = await first.apis[0].createSale({ stock: 100 });
  const buyers = await race(first.apis, sale);

  expect(tally(buyers.flatMap(({ outcomes }) => outcomes))).toEqual({ SUCCESS: 200, sold_out: 2 * BUYERS - 200 });
  const winners = buyers.filter(({ outcomes }) => outcomes.some(({ status }) => status === 'SUCCESS'));
  expect(winners).toHaveLength(100);
  for (const { id, requestId, outcomes } of winners) {
    expect(outcomes[0].order).toMatchObject({ id: requestId, buyerId: id });
    expect(outcomes[1]).toEqual(outcomes[0]);
  }

  async function expectAllThere(apis) {
    for (const api of apis) {
      await inCrowd(winners, async ({ id, token, requestId, outcomes }) => {
        expect(bodyOf(await pastBusy(() => api.buyer(id).buy(sale, { token, retry: true })))).toEqual(outcomes[0]);
        expect(bodyOf(await pastBusy(() => api.buyer(id).poll(sale, requestId)))).toEqual(outcomes[0]);
      });
      expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
      expect(byId(await api.orders(sale))).toEqual(byId(winners.map(({ outcomes }) => outcomes[0].order)));
      expect(await api.stock(sale)).toMatchObject({ stock: 100, available: 0, unpaid: 100 });
      await api.cleanAudit(sale);
    }
  }
  await expectAllThere(first.apis);
  await first.kill();
  await expectAllThere((await spawnAll(deployment)).apis);
}

/** Turns nobody away when there is a unit for each. */
export async function raceWithUnitsForAll(deployment: Racecourse) {
  const first = await spawnAll(deployment);
  const sale = await first.apis[0].createSale({ stock: BUYERS });
  const buyers = await race(first.apis, sale);
  // Killed with no pause after the last answer: every SUCCESS must have been committed by then.
  await first.kill();
  expect(tally(buyers.flatMap(({ outcomes }) => outcomes))).toEqual({ SUCCESS: 2 * BUYERS });

  const [api] = (await spawnAll(deployment)).apis;
  const stored = (await api.orders(sale)).map(({ id, buyerId }) => `${id} ${buyerId}`);
  expect(stored.sort()).toEqual(buyers.map(({ id, requestId }) => `${requestId} ${id}`).sort());
  expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: BUYERS });
  await api.cleanAudit(sale);
}

/** Overlapping baskets over two pools. No basket has fewer than two units of a pool, so each pool keeps its odd unit. */
export async function raceForBaskets(deployment: Racecourse) {
  const { apis } = await spawnAll(deployment);
  const pools = [
    { id: 'saturday', stock: 801 },
    { id: 'sunday', stock: 601 },
  ];
  const items = [
    item('sat', { stock: undefined, pools: ['saturday'] }),
    item('sun', { stock: undefined, pools: ['sunday'] }),
    item('both', { stock: 90, pools: ['saturday', 'sunday'] }),
    item('tent', { stock: 2_000 }),
  ];
  const baskets = [
    { sat: 2, tent: 1 },
    { sun: 2, tent: 2 },
    { sat: 1, sun: 1, both: 1 },
    { both: 2, tent: 1 },
  ].map(linesOf);
  const sale = await apis[0].createSale({ limitPerBuyer: 10_000, linesPerOrder: 3, pools, items });
  const buy = async (index: number, lines) => {
    const buyer = apis[index % apis.length].buyer(`buyer-${index}`);
    const { token } = bodyOf(await pastBusy(() => buyer.send('POST', '/seckill/token', { saleId: sale.id })));
    return purchase(buyer, sale, token, false, { sku: undefined, lines });
  };
  const wishes = Array.from({ length: BUYERS }, (_, index) => baskets[Math.floor(index / 2) % baskets.length]);
  const outcomes = await inCrowd(wishes, (lines, index) => buy(index, lines));
  expect(Object.keys(tally(outcomes)).sort()).toEqual(['SUCCESS', 'sold_out']);

  const orders = await apis[0].orders(sale);
  expect(byId(orders)).toEqual(byId(outcomes.flatMap(({ order }) => order ?? [])));
  for (const { buyerId, lines } of orders) expect(lines).toMatchObject(wishes[Number(buyerId.slice('buyer-'.length))]);
  const lines = orders.flatMap((order) => order.lines);
  const sold = (...skus) => lines.reduce((sum, { sku, quantity }) => sum + (skus.includes(sku) ? quantity : 0), 0);
  expect([sold('sat', 'both'), sold('sun', 'both')]).toEqual([800, 600]);
  expect(sold('both')).toBeLessThanOrEqual(90);

  for (const [index, units] of [{ sat: 1 }, { sun: 1 }, { tent: 2_000 - sold('tent') }].entries()) {
    expect(await buy(BUYERS + index, linesOf(units))).toMatchObject({ status: 'SUCCESS' });
  }
  const after = bodyOf(await apis[0].admin('GET', `/admin/sales/${sale.id}`));
  expect([...after.items, ...after.pools].map(({ available }) => available)).toEqual([0, 0, 0, 0, 0, 0]);
  for (const { sku } of items) expectProblem(await apis.at(-1).buyer().buy(sale, { sku }), 409, 'sold_out');
  await apis[0].cleanAudit(sale);
}
