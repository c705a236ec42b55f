import { afterEach, expect, it } from 'vitest';
import { PLACES_AHEAD } from '../../../src/features/webhooks/subscription.ts';
import { LOTS_PER_PAGE, PLACE_EVENT_TYPES, SALE_EVENT_TYPES } from '../../../src/sale/news.ts';
import { bodyOf, eventually, item, SKU, secondsFromNow } from '../../support/api.ts';
import { deleteWebhooks, startReceiver } from '../../support/receiver.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { reachDrawTime } from '../draw/draw-time.ts';
import { inLine } from '../line/calls.ts';
import { buyerIdsOf, enterAll } from './support.ts';

const NAMED = [...PLACE_EVENT_TYPES, ...SALE_EVENT_TYPES];
const drawIn = () => ({ mode: 'draw', drawAt: secondsFromNow(600), stock: 1 });

async function feed(api, sale, types, limit = 700) {
  const all = [];
  for (let page = { next: '0', more: true }; page.more; all.push(...page.events)) {
    const query = `events=${types}&limit=${limit}&cursor=${page.next}`;
    page = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/events?${query}`));
  }
  return all;
}

eachSetup(
  'the events of places, draws and sales',
  ({ start, api }) => {
    afterEach(() => deleteWebhooks(api));

    it('tell the whole of a raffle, to those who name them', { tags: 'slow' }, async () => {
      const [asking, usual] = [await startReceiver(), await startReceiver()];
      await asking.register(api, { events: NAMED });
      await usual.register(api);
      const sale = await api.createSale(drawIn());
      for (const id of ['ann', 'bob', 'bot']) await inLine(api, sale, id).join();
      bodyOf(
        await api.admin('POST', `/admin/sales/${sale.id}/line/remove`, { buyerIds: ['bot'], reason: 'Too quick' }),
      );
      await reachDrawTime(await start({ SPILLWAY_ROLES: 'admin' }), sale);
      const [{ body }] = await usual.waitFor(1);
      const winner = body.data.buyerId;
      const loser = inLine(api, sale, winner === 'ann' ? 'bob' : 'ann');
      const lost = bodyOf(await loser.leave());
      await loser.join();
      bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));

      const sent = await asking.waitFor(13);
      // By now one place is an order and the other was replaced, and the draw's events are still the same.
      const events = await feed(api, sale, NAMED, 2);
      const byId = (a, b) => a.id.localeCompare(b.id);
      expect(events.toSorted(byId)).toEqual(sent.map(({ id, body }) => ({ id, ...body })).sort(byId));
      expect(events.map(({ type }) => type.replace(/won|lost/, 'lot')).join(' ')).toBe(
        'sale.opened place.joined place.joined place.joined place.removed draw.closed draw.drawn sale.sold_out ' +
          'place.lot place.lot place.joined sale.ended place.closed',
      );
      expect(Object.fromEntries(events.map(({ type, data }) => [type, data]))).toMatchObject({
        'place.removed': { buyerId: 'bot', status: 'REMOVED', reason: 'Too quick' },
        'draw.closed': { saleId: sale.id, places: 2 },
        'place.won': { id: body.data.id, buyerId: winner, won: SKU, rank: 1 },
        'place.lost': { id: lost.id, buyerId: loser.id, rank: 2 },
      });
      expect(JSON.stringify(events)).not.toContain('"seed"');
      expect(usual.accepted.map((each) => each.body.type)).toEqual(['order.created']);
    });
  },
  { only: ['redis+postgres', ...EVERY_DATABASE.filter((name) => /mysql|maria/.test(name))] },
);

eachSetup(
  'the events of a large draw, and of the clock',
  ({ start }) => {
    it('send an order past any number of losers, and each loser once', { tags: 'slow' }, async () => {
      const engine = await start();
      const { api } = engine;
      const shop = await startReceiver(({ body }) => (body.type === 'place.lost' ? undefined : 204));
      await shop.register(api, { events: ['place.lost', 'order.created', 'order.paid'] });
      const sale = await api.createSale(drawIn());
      const count = PLACES_AHEAD + 2.5 * LOTS_PER_PAGE;
      await enterAll(engine, sale, buyerIdsOf(count));
      await reachDrawTime(engine, sale);
      const [created] = await shop.waitFor(1);
      const backlog = async () => bodyOf(await api.admin('GET', shop.path)).deliveries.new;
      await eventually(async () => expect(await backlog()).toBeGreaterThan(PLACES_AHEAD));
      bodyOf(await api.admin('POST', `/admin/orders/${created.body.data.id}/pay`, { paymentId: 'p' }));
      await shop.waitFor(2);
      expect(await backlog()).toBeLessThanOrEqual(PLACES_AHEAD + LOTS_PER_PAGE + 1);
      const lost = await feed(api, sale, ['place.lost']);
      expect([lost.length, new Set(lost.map(({ data }) => data.buyerId)).size]).toEqual([count - 1, count - 1]);
    });

    it('announce a start and an end that no call caused, and the last unit of all items', async () => {
      const { api } = await start();
      const typesOf = async (sale) => (await feed(api, sale, SALE_EVENT_TYPES)).map(({ type }) => type);
      const brief = await api.createSale();
      await api.updateSale(brief, { startsAt: secondsFromNow(600) });
      await api.updateSale(brief, { startsAt: secondsFromNow(0.3), endsAt: secondsFromNow(0.6) });
      await eventually(async () => expect((await typesOf(brief)).at(-1)).toBe('sale.ended'));

      const sale = await api.createSale({ items: [item(SKU, { stock: 1 }), item('fan', { stock: 1 })] });
      await api.buyer().order(sale);
      expect(await typesOf(sale)).toEqual(['sale.opened']);
      await api.buyer().order(sale, { sku: 'fan' });
      expect(await typesOf(sale)).toEqual(['sale.opened', 'sale.sold_out']);
    });
  },
  { autostart: false, only: ['embedded'] },
);
