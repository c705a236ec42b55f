import { afterEach, beforeAll, expect, it } from 'vitest';
import type { Engine } from '../../../src/app/core.ts';
import { DOWN_AFTER, MAX_IN_FLIGHT } from '../../../src/features/webhooks/sender.ts';
import { type Api, bodyOf, eventually, expectProblem, SKU, secondsFromNow } from '../../support/api.ts';
import { buyOf } from '../../support/model.ts';
import { deleteWebhooks, startReceiver, verifies } from '../../support/receiver.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

eachSetup(
  'webhooks',
  ({ start }) => {
    let api: Api;
    let engine: Engine;
    beforeAll(async () => {
      const instance = await start();
      api = instance.api;
      engine = instance.app.parts;
    });
    afterEach(() => deleteWebhooks(api));

    const get = async (path) => bodyOf(await api.admin('GET', path));
    const feed = (sale, query = '') => get(`/admin/sales/${sale.id}/events?${query}`);
    const ids = (events) => events.map((event) => event.id).sort();
    const drained = (receiver) =>
      expect.poll(async () => (await get(receiver.path)).deliveries).toEqual({ new: 0, retrying: 0, failed: 0 });
    const hook = async (respond?, fields?) => {
      const receiver = await startReceiver(respond);
      await receiver.register(api, fields);
      return receiver;
    };
    /** A sale with this many orders, a thousand to an entry. */
    const soldTo = async (count) => {
      const sale = await api.createSale({ stock: count + 10 });
      const buy = (_, n) => engine.committer.submit(sale.id, buyOf(`buyer-${n}`, { sku: SKU }));
      await Promise.all(Array.from({ length: count }, buy));
      return sale;
    };

    it('sends each new event of the types asked for, signed, as the feed has it', async () => {
      const sale = await soldTo(1);
      const { next } = await feed(sale);
      const [usual, named] = [await hook(), await hook(undefined, { events: ['order.extended'] })];
      const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
      const order = await api.buyer('安 "\\').order(sale, {}, { traceparent });
      await api.admin('POST', `/admin/orders/${order.id}/extend`, { payBy: secondsFromNow(2000) });
      const paid = bodyOf(await api.admin('POST', `/admin/orders/${order.id}/pay`, { paymentId: 'p' }));

      const got = (await usual.waitFor(2)).sort((a, b) => a.body.data.version - b.body.data.version);
      expect(got.map(({ body }) => body)).toEqual([
        { type: 'order.created', timestamp: order.createdAt, data: order },
        { type: 'order.paid', timestamp: expect.any(String), data: paid },
      ]);
      expect(got.map(({ headers }) => headers.traceparent)).toEqual([traceparent, traceparent]);
      expect((await feed(sale, `cursor=${next}`)).events).toEqual(got.map(({ id, body }) => ({ id, ...body })));
      expect(ids(await named.waitFor(1))).toEqual(ids((await feed(sale, 'events=order.extended')).events));
      await drained(usual);
      expect(usual.attempts).toHaveLength(2);
    });

    it('keeps a secret across PUTs, shows it to no GET, and signs with both during a rotation', async () => {
      const receiver = await hook();
      const old = receiver.secret;
      expect((await receiver.register(api)).secret).toBe(old);
      const { secret } = bodyOf(await api.admin('POST', `${receiver.path}/rotate`));
      expect(secret).not.toBe(old);
      expect(JSON.stringify([await get(receiver.path), await get('/admin/webhooks')])).not.toContain('whsec_');
      await soldTo(1);
      expect((await receiver.waitFor(1)).map((each) => verifies(secret, each))).toEqual([true]);

      receiver.secret = bodyOf(await api.admin('POST', `${receiver.path}/rotate`, { overlapSeconds: 0 })).secret;
      await soldTo(1);
      expect((await receiver.waitFor(2)).map((each) => verifies(secret, each))).toEqual([true, false]);
    });

    it('retries under one id, while other orders and endpoints go on', { tags: 'slow' }, async () => {
      const hanging = await hook(() => undefined);
      const picky = await hook(({ body }) => (body.data.buyerId === 'buyer-0' ? 500 : 200));
      const startedAt = performance.now();
      await soldTo(100);
      await picky.waitFor(99);
      const failure = await eventually(async () => {
        const { failures } = await get(`${picky.path}/failures`);
        expect(failures).toMatchObject([{ type: 'order.created', state: 'retrying', error: 'HTTP 500' }]);
        return failures[0];
      });
      picky.respond = () => 200;
      expect((await picky.waitFor(100)).at(-1)?.id).toBe(failure.eventId);
      await expect.poll(() => hanging.attempts.length).toBeGreaterThanOrEqual(MAX_IN_FLIGHT);
      // An attempt that hangs is given up after 15 seconds, which makes room for another.
      const rounds = Math.ceil((performance.now() - startedAt) / 15_000);
      expect(hanging.attempts.length).toBeLessThanOrEqual(rounds * MAX_IN_FLIGHT);
      await drained(picky);
    });

    it('only probes an endpoint that is down, and loses nothing', { tags: 'slow' }, async () => {
      const receiver = await hook(() => 503);
      const startedAt = performance.now();
      await soldTo(700);
      const retried = () => receiver.attempts.length - new Set(ids(receiver.attempts)).size;
      await expect.poll(retried).toBeGreaterThan(1);
      // Each second, it probes with one new event and one retry.
      const probes = 2 * Math.ceil((performance.now() - startedAt) / 1_000);
      expect(receiver.attempts.length).toBeLessThan(DOWN_AFTER + MAX_IN_FLIGHT + 20 + probes);
      receiver.respond = () => 200;
      await receiver.waitFor(700);
      await drained(receiver);
      expect(receiver.accepted).toHaveLength(700);
    });

    it('gets a new event past a long run of rejected ones', { tags: 'slow' }, async () => {
      const receiver = await hook(({ body }) => (body.data.buyerId === 'late' ? 200 : 500));
      const sale = await soldTo(1200);
      await expect.poll(() => receiver.attempts.length).toBeGreaterThan(DOWN_AFTER);
      await api.buyer('late').order(sale);
      await receiver.waitFor(1);
    });

    it('gives up in the end, pages the failures, and replays one or all', { tags: 'slow' }, async () => {
      const receiver = await hook(() => 500);
      await soldTo(5);
      const counts = async () => (await get(receiver.path)).deliveries;
      await expect.poll(counts).toMatchObject({ retrying: 5 });
      // Three days pass.
      await engine.database.write((db) => db.updateTable('spillway_deliveries').set({ attempts: 22 }).execute());
      await expect.poll(counts).toMatchObject({ failed: 5 });
      const first = await get(`${receiver.path}/failures?limit=3`);
      const second = await get(`${receiver.path}/failures?limit=3&cursor=${first.next}`);
      expect(second).toMatchObject({ next: null, failures: [{ attempts: 23, nextAttemptAt: null }, {}] });
      expect(new Set([...first.failures, ...second.failures].map((each) => each.eventId)).size).toBe(5);

      receiver.respond = () => 200;
      const one = `${receiver.path}/failures/${first.failures[1].eventId}/replay`;
      expect(bodyOf(await api.admin('POST', one), 202)).toEqual({ replayed: 1 });
      expect(ids(await receiver.waitFor(1))).toEqual([first.failures[1].eventId]);
      expectProblem(await api.admin('POST', one), 404, 'not_found');
      expect(bodyOf(await api.admin('POST', `${receiver.path}/failures/replay`), 202)).toEqual({ replayed: 4 });
      await receiver.waitFor(5);
    });

    it('is disabled by a 410, and catches up once it is put again', { tags: 'slow' }, async () => {
      const receiver = await hook(() => 410);
      const sale = await soldTo(1);
      await expect.poll(() => get(receiver.path)).toMatchObject({ disabled: true });
      const witness = await hook();
      await api.buyer().order(sale);
      await witness.waitFor(1);
      expect(receiver.attempts).toHaveLength(1);
      receiver.respond = () => 200;
      await receiver.register(api);
      await receiver.waitFor(2);
    });

    it('pages the feed inside one entry, polls on from its end, and replays from a cursor', async () => {
      const sale = await soldTo(25);
      const pages = [await feed(sale, 'limit=10&cursor=')];
      while (pages.at(-1).more) pages.push(await feed(sale, `limit=10&cursor=${pages.at(-1).next}`));
      expect(pages.map((page) => page.events.length)).toEqual([10, 10, 5]);
      expect(pages.flatMap((page) => page.events)).toEqual((await feed(sale)).events);
      const { next } = pages[2];
      expect(await feed(sale, `cursor=${next}`)).toEqual({ events: [], next, more: false });

      const receiver = await hook();
      bodyOf(await api.admin('POST', `${receiver.path}/replay`, { saleId: sale.id, cursor: pages[1].next }), 202);
      expect(ids(await receiver.waitFor(5))).toEqual(ids(pages[2].events));
      const order = await api.buyer().order(sale);
      expect((await feed(sale, `cursor=${next}`)).events).toMatchObject([{ data: order }]);
    });

    it('loses no event to a cursor from another history', async () => {
      const sale = await soldTo(1);
      const receiver = await hook();
      const lost = { number: 3, entry_id: 'f'.repeat(16) };
      await engine.database.write((db) =>
        db.updateTable('spillway_cursors').set(lost).where('sale_id', '=', sale.id).execute(),
      );
      await api.buyer().order(sale);
      expect(ids(await receiver.waitFor(2))).toEqual(ids((await feed(sale)).events));
      for (const cursor of [`3.${lost.entry_id}`, `2.${lost.entry_id}.1`, `99.${lost.entry_id}`]) {
        expectProblem(
          await api.admin('GET', `/admin/sales/${sale.id}/events?cursor=${cursor}`),
          409,
          'cursor_diverged',
        );
      }
    });

    it('names what is wrong with bad input', { tags: 'slow' }, async () => {
      const { url } = await startReceiver();
      const put = (id, body) => api.admin('PUT', `/admin/webhooks/${id}`, body);
      expectProblem(await put('UP', { url }), 400, 'invalid_request', { field: 'id' });
      expectProblem(await put('a', { url: 'hook' }), 400, 'invalid_request', { field: 'url' });
      expectProblem(await put('a', { url: url.replace('//', '//u:p@') }), 400, 'invalid_request', { field: 'url' });
      expectProblem(await put('a', { url, events: ['x'] }), 400, 'invalid_request', { field: 'events[0]' });
      for (const call of [
        'GET a',
        'GET %00',
        'DELETE a',
        'GET a/failures',
        'POST a/rotate',
        'POST a/failures/replay',
      ]) {
        const [method, path] = call.split(' ');
        expectProblem(await api.admin(method, `/admin/webhooks/${path}`), 404, 'unknown_webhook');
      }
      expectProblem(await api.admin('GET', '/admin/sales/none/events'), 404, 'unknown_sale');
      expectProblem(await api.admin('GET', '/admin/sales/none/events?cursor=x'), 400, 'invalid_request');
      for (let n = 0; n < 32; n++) bodyOf(await put(`n${n}`, { url }));
      expectProblem(await put('one-more', { url }), 400, 'invalid_request');
    });
  },
  { autostart: false, only: EVERY_DATABASE },
);
