// Has the released build store a bit of everything. All calls here are those of the released API.
import type { Redis } from 'ioredis';
import { expect } from 'vitest';
import { inLine, soldOut } from '../features/line/calls.ts';
import { type Api, bodyOf, eventually, type Json, type Sale, SKU, secondsFromNow } from '../support/api.ts';
import { checkoutOf } from '../support/orders.ts';

/** An order in each state, each with the token that bought it. */
export async function storeOrders(api: Api) {
  const sale = await api.createSale({ stock: 30, limitPerBuyer: 2, visibility: 'public' });
  const shop = checkoutOf(api);
  const bought = async (buyerId: string) => {
    const buyer = api.buyer(buyerId);
    const { token } = await buyer.token(sale);
    return { ...(await buyer.order(sale, { token, quantity: 2, channel: 'app' })), token };
  };
  const names = ['unpaid', 'extended', 'paid', 'cancelled', 'lastMinute', 'refundDue', 'refunded', 'partlyRefunded'];
  const orders: Json = Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await bought(`${name} 买家`)])),
  );
  bodyOf(await shop.extend(orders.extended, secondsFromNow(1_800)));
  bodyOf(await shop.pay(orders.paid, { paymentId: 'payment-1' }));
  bodyOf(await shop.cancelAsBuyer(orders.cancelled));
  bodyOf(await shop.cancel(orders.refundDue));
  for (const order of [orders.refundDue, orders.refunded, orders.partlyRefunded]) bodyOf(await shop.pay(order));
  bodyOf(await shop.refund(orders.refunded));
  bodyOf(await shop.refund(orders.partlyRefunded, { quantity: 1, restock: false }));
  await shop.expiredOrder(sale);
  const statuses = new Set((await api.orders(sale)).map(({ status }) => status));
  expect([...statuses].sort()).toEqual(['CANCELLED', 'EXPIRED', 'PAID', 'REFUNDED', 'REFUND_DUE', 'UNPAID']);
  return { sale, orders };
}

/** The start of the released names of the Redis keys in this sale's shard. */
export async function releasedShard(redis: Redis, sale: Sale) {
  const [state] = await redis.keys(`spillway:*:sale:${sale.id}:state`);
  return state.slice(0, state.indexOf(':sale:'));
}

/** A sale that was ended early, with a `FAILED` request: one that reaches the worker when the stock has gone. */
export async function storeFailure(api: Api, redis: Redis) {
  const sale = await api.createSale({ stock: 1 });
  await api.buyer().order(sale);
  const buyer = api.buyer('unlucky');
  const { requestId } = await buyer.token(sale);
  const line = [requestId, buyer.id, SKU, 1, '', ''].join('\t');
  await redis.xadd(`${await releasedShard(redis, sale)}:orders`, '*', 'sale', sale.id, 'requests', line);
  await eventually(async () => expect((await buyer.poll(sale, requestId)).body.status).toBe('FAILED'));
  bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));
  return { sale, requestId };
}

export async function storeWaitlist(api: Api) {
  const { sale, orders, bob, cy, dee } = await soldOut(api);
  for (const buyer of [bob, cy, dee]) await buyer.join();
  bodyOf(await dee.leave());
  return { sale, order: orders[0] };
}

export async function storeOpenDraw(api: Api) {
  const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(1_800), stock: 1 });
  for (const id of ['bob', 'cy', 'dee']) await inLine(api, sale, id).join();
  return { sale };
}

/** The time of an open draw cannot be moved. So if it comes before all have entered, a later one is tried. */
export async function storeHeldDraw(api: Api, seconds = 1): Promise<{ sale: Sale; place: Json }> {
  const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(seconds), stock: 1 });
  const entrants = ['bob', 'cy', 'dee'].map((id) => inLine(api, sale, id));
  const joins = await Promise.all(entrants.map((entrant) => entrant.tryJoin()));
  if (!joins.every(({ body }) => body.status === 'ENTERED')) return storeHeldDraw(api, seconds * 2);
  await eventually(async () => {
    const places = await Promise.all(entrants.map((entrant) => entrant.place()));
    expect(places.map(({ status }) => status).sort()).toEqual(['SERVED', 'WAITING', 'WAITING']);
  });
  return { sale, place: joins[0].body };
}

/** Needs an instance without a worker. One request has only its reservation, one only its message, and one has both. */
export async function storePending(api: Api, redis: Redis, sale: Sale) {
  const shard = await releasedShard(redis, sale);
  const admit = async (buyerId: string) => {
    const { requestId } = bodyOf(await api.buyer(buyerId).buy(sale, { channel: 'app' }), 202);
    return { buyerId, requestId };
  };
  const reservedOnly = await admit('reserved only');
  expect(await redis.xtrim(`${shard}:orders`, 'MAXLEN', 0)).toBeGreaterThan(0);
  const queuedOnly = await admit('queued only');
  expect(await redis.hdel(`${shard}:sale:${sale.id}:reservations`, queuedOnly.requestId)).toBe(1);
  return [reservedOnly, queuedOnly, await admit('等待')];
}
