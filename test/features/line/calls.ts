import { expect } from 'vitest';
import { type Api, bodyOf, eventually, item, type Json, type Sale, SKU } from '../../support/api.ts';

/** Every role but the one that serves lines. */
export const NO_SCHEDULER = { SPILLWAY_ROLES: 'catalog,gateway,push,admin,worker' };

/** A buyer, with the calls of one sale's line. */
export function inLine(api: Api, sale: Sale, id?: string) {
  const buyer = api.buyer(id);
  const path = `/seckill/line?saleId=${sale.id}`;
  const tryJoin = (fields?: Json) => buyer.send('POST', '/seckill/line', { saleId: sale.id, skus: [SKU], ...fields });
  const read = () => buyer.send('GET', path);
  return {
    ...buyer,
    tryJoin,
    read,
    join: async (fields?: Json) => bodyOf(await tryJoin(fields)),
    place: async () => bodyOf(await read()),
    leave: () => buyer.send('DELETE', path),
    /** Waits for the place to become an order, and returns that. */
    served: () =>
      eventually(async () => {
        const place = bodyOf(await read());
        expect(place.status).toBe('SERVED');
        return (await buyer.result(sale, place.id)).order;
      }),
  };
}

/** A sale with a waitlist, whose every unit is held by an order of one. */
export async function soldOut(api: Api, fields: Json = {}) {
  const sale = await api.createSale({ waitlist: true, stock: 1, ...fields });
  const orders: Json[] = [];
  for (const { sku, stock } of sale.definition.items) {
    for (let unit = 0; unit < stock; unit++) orders.push(await api.buyer().order(sale, { sku }));
  }
  const [bob, cy, dee] = ['bob', 'cy', 'dee'].map((id) => inLine(api, sale, id));
  return { sale, orders, bob, cy, dee };
}

export const restock = (api: Api, sale: Sale, stock: number) => api.updateSale(sale, { items: [item(SKU, { stock })] });

/** Waits until the line holds nothing back and this many units are left. */
export const atRest = (api: Api, sale: Sale, available: number, sku = SKU) =>
  eventually(async () => expect(await api.stock(sale, sku)).toMatchObject({ kept: 0, available }));
