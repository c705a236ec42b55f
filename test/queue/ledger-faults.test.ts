// @module-tag slow
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { createAdminClient } from '../../src/client/index.ts';
import { ADMIN_KEY, bodyOf, eventually, expectProblem, type Json } from '../support/api.ts';
import {
  admit,
  configure,
  FRONT_ONLY,
  faultSuite,
  keepWorkersOnTheirMessages,
  QUICK_BREAKER,
} from '../support/faults.ts';
import { startProxy } from '../support/proxy.ts';

// A sequence counts the attempts, because it does not roll back with them.
const POISON = `
  create sequence attempts;
  create function reject() returns trigger language plpgsql as $$ begin
    if new.buyer_id = 'alone' and new.status <> 'FAILED' then perform nextval('attempts'); end if;
    if new.buyer_id = 'unstorable' or (new.buyer_id in ('alone', 'in-company') and new.status <> 'FAILED') then
      raise exception 'rejected on purpose';
    end if;
    return new;
  end $$;
  create trigger reject before insert on spillway_orders for each row execute function reject()`;

faultSuite('when the database fails', ({ start, env }) => {
  it('keeps admitted requests through an outage, and answers new ones busy', async () => {
    const front = await start(FRONT_ONLY);
    await configure(front.api, QUICK_BREAKER);
    const sale = await front.api.createSale();
    const proxy = await startProxy(env.SPILLWAY_DATABASE_URL as string);
    const { api, app } = await start({ SPILLWAY_DATABASE_URL: proxy.url });

    proxy.cut();
    const waiting = await admit(front.api, sale);
    await eventually(() => expect(app.parts.database.state).toBe('down'));
    await eventually(async () => expectProblem(await api.get('/readyz'), 503, 'busy'));
    expectProblem(await api.buyer().buy(sale), 503, 'busy');
    const buyer = api.buyer(waiting.buyer.id);
    expect(bodyOf(await buyer.poll(sale, waiting.requestId)).status).toBe('PROCESSING');

    proxy.heal();
    expect(await buyer.result(sale, waiting.requestId)).toMatchObject({ status: 'SUCCESS' });
    await eventually(() => api.buyer().order(sale));
    await front.api.cleanAudit(sale);
    expect(await front.api.orders(sale)).toHaveLength(2);
    expect(bodyOf(await front.api.admin('GET', '/admin/dead-letters')).deadLetters).toEqual([]);
  });
});

faultSuite('when the database rejects a request', ({ start, env }) => {
  it('isolates it, tries it 16 times, fails it, lists it and sells its unit again', async () => {
    const { api, url } = await start(FRONT_ONLY);
    const sql = new pg.Client(env.SPILLWAY_DATABASE_URL);
    await sql.connect();
    onTestFinished(() => sql.end());
    await sql.query(POISON);
    const [sale, quiet] = [await api.createSale({ stock: 4 }), await api.createSale()];
    const first = await admit(api, sale);
    const poisoned = [
      { sale, ...(await admit(api, sale, api.buyer('in-company'))) },
      { sale, ...(await admit(api, sale, api.buyer('unstorable'))) },
      { sale: quiet, ...(await admit(api, quiet, api.buyer('alone'))) },
    ];
    const last = await admit(api, sale);

    keepWorkersOnTheirMessages();
    await start({ SPILLWAY_ROLES: 'worker' });
    for (const { result } of [first, last]) expect(await result()).toMatchObject({ status: 'SUCCESS' });
    expectProblem(await api.buyer().buy(sale), 409, 'sold_out');
    for (const { sale, buyer, requestId, token } of poisoned) {
      const failed = { status: 200, body: { requestId, status: 'FAILED', code: 'internal_error' } };
      await eventually(async () => expect(await buyer.poll(sale, requestId)).toMatchObject(failed));
      expect(await buyer.buy(sale, { token, retry: true })).toMatchObject(failed);
    }
    // An attempt that shares its transaction with another sale reaches the database a second time, alone.
    const [{ count }] = (await sql.query('select last_value::int as count from attempts')).rows;
    expect(count).toBeGreaterThanOrEqual(16);
    expect(count).toBeLessThanOrEqual(2 * 16);

    const letters: Json[] = [];
    for await (const letter of createAdminClient({ url, key: ADMIN_KEY }).deadLetters()) letters.push(letter);
    const error = expect.stringContaining('rejected on purpose');
    const newestFirst = poisoned.toSorted((a, b) => b.requestId.localeCompare(a.requestId));
    expect(letters).toMatchObject(
      newestFirst.map(({ sale, buyer, requestId }) => ({
        saleId: sale.id,
        buyerId: buyer.id,
        requestId,
        attempts: 16,
        error,
      })),
    );
    await Promise.all([api.buyer().order(sale), api.buyer().order(sale)]);
    await api.cleanAudit(sale);
    expect(await api.stock(sale)).toMatchObject({ available: 0, unpaid: 4 });
  });
});
