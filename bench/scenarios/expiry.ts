import { setTimeout as sleep } from 'node:timers/promises';
import { alternate, type Contender, type Scenario } from '../harness/compare.ts';
import type { Shop } from '../harness/shop.ts';
import { type BuyerRequest, sendOnce } from '../harness/wrk.ts';

const TRIALS = 10;
/** Shares no factor with the scheduler's period, so that the trials meet it at every phase. */
const STAGGER_MS = 137;
const GRACE_SECONDS = 1;
const RETRY_MS = 10;
const GIVE_UP_MS = 120_000;

export const expiry: Scenario = {
  title: 'Orders that expire together, until all are on sale again (target: --size 100000 in 15 s, or 6,667/s)',
  unit: 'orders/s',
  async run(stage, options) {
    const shops = {
      'Spillway, Redis + PostgreSQL': await stage.startSpillway('redis-postgres'),
      'Spillway, embedded SQLite': await stage.startSpillway('embedded'),
    };
    console.log(`\nOne unit, from the end of its grace until it is sold again (target: 2,000 ms), ${TRIALS} trials`);
    for (const [name, shop] of Object.entries(shops)) {
      const trials = Array.from({ length: TRIALS }, (_, index) => sleep(index * STAGGER_MS).then(() => resell(shop)));
      const delays = await Promise.all(trials);
      console.log(`${name}: worst ${Math.max(...delays)} ms, best ${Math.min(...delays)} ms`);
    }
    return alternate(
      Object.entries(shops).map(([name, shop]) => crowdLapsing(name, shop)),
      options,
    );
  },
};

/** Milliseconds from the end of one buyer's grace until the next buyer gets the unit. */
async function resell(shop: Shop): Promise<number> {
  const { saleId, edit } = await openSale(shop, 1);
  await edit({ paymentWindowSeconds: 1, paymentGraceSeconds: GRACE_SECONDS });
  const [first, second] = (await shop.preparePurchases(saleId, 2)) as [BuyerRequest, BuyerRequest];
  await until('the first sale', () => isAccepted(shop, first));
  await shop.waitForOrders(saleId, 1);
  const { orders } = await shop.admin<{ orders: [{ payBy: string }] }>('GET', `/admin/sales/${saleId}/orders`);
  const dueAtMs = Date.parse(orders[0].payBy) + GRACE_SECONDS * 1000;
  if (await isAccepted(shop, second)) throw new Error('The unit was sold again before its grace ended');
  await sleep(dueAtMs - Date.now());
  await until('the second sale', () => isAccepted(shop, second));
  return Date.now() - dueAtMs;
}

function crowdLapsing(name: string, shop: Shop): Contender {
  // A cautious guess for the warm-up, which then measures it.
  let orderingPerSecond = 1_500;
  return {
    name,
    async measure(size) {
      const { saleId, edit, items } = await openSale(shop, size);
      const [latecomer, ...crowd] = (await shop.preparePurchases(saleId, size + 1)) as [BuyerRequest];
      const dueAtMs = Date.now() + 4_000 + (1.5 * size * 1000) / orderingPerSecond;

      // The window shrinks while the crowd buys, so that every order falls due within about a second after `dueAtMs`.
      const aim = () =>
        edit({ paymentWindowSeconds: Math.max(1, Math.ceil((dueAtMs - Date.now()) / 1000)), paymentGraceSeconds: 0 });
      await aim();
      const { startedAtMs, answers } = await whileRepeating(aim, async () => {
        const burst = await sendOnce(shop.url, crowd);
        if (Date.now() < dueAtMs) await shop.waitForOrders(saleId, size);
        return burst;
      });
      if (Date.now() >= dueAtMs) throw new Error(`Orders fell due before all were made: ${JSON.stringify(answers)}`);
      orderingPerSecond = (size * 1000) / (Date.now() - startedAtMs);

      await sleep(dueAtMs - Date.now());
      await until('expiry', async () => (await shop.countOrders(saleId)) === 0, 50);
      // The gate follows the journal in order: once it sells an item added now, it has every unit back.
      await edit({ items: [...items, { sku: 'marker', title: 'Marker', price: 1, stock: 1 }] });
      const marker = { ...latecomer, body: { ...(latecomer.body as object), sku: 'marker' } };
      await until('the gate', () => isAccepted(shop, marker));
      const seconds = (Date.now() - dueAtMs) / 1000;

      await shop.audit(saleId);
      return { perSecond: size / seconds, shed: 0 };
    },
  };
}

async function openSale(shop: Shop, stock: number) {
  const saleId = await shop.openSale(stock);
  const path = `/admin/sales/${saleId}`;
  const sale = await shop.admin<Record<string, unknown> & { items: Record<string, unknown>[] }>('GET', path);
  const { title, startsAt, endsAt, currency } = sale;
  const items = sale.items.map(({ sku, title, price }) => ({ sku, title, price, stock }));
  const edit = (fields: object) => shop.admin('PUT', path, { title, startsAt, endsAt, currency, items, ...fields });
  return { saleId, edit, items };
}

async function isAccepted(shop: Shop, { method, path, jwt, body }: BuyerRequest): Promise<boolean> {
  const headers = { authorization: `Bearer ${jwt}`, 'content-type': 'application/json' };
  const answer = await fetch(shop.url + path, { method, headers, body: JSON.stringify(body) });
  const { status } = (await answer.json()) as { status: unknown };
  return status === 'PROCESSING' || status === 'SUCCESS';
}

async function until(what: string, holds: () => Promise<boolean>, everyMs = RETRY_MS): Promise<void> {
  const deadline = Date.now() + GIVE_UP_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(everyMs);
  }
}

async function whileRepeating<T>(chore: () => Promise<unknown>, work: () => Promise<T>): Promise<T> {
  let done = false;
  const repeat = async () => {
    while (!done) await Promise.all([chore(), sleep(200)]);
  };
  const working = work().finally(() => {
    done = true;
  });
  return (await Promise.all([working, repeat()]))[0];
}
