// @module-tag slow
import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { oldShards } from '../../src/formats/redis-format-1.ts';
import { bodyOf, eventually } from '../support/api.ts';
import { faultSuite, redisAt } from '../support/faults.ts';

faultSuite('a request that the last release left pending', ({ start, env }) => {
  async function leavePending() {
    const { api, app } = await start({ SPILLWAY_ROLES: 'admin' });
    const sale = await api.createSale();
    const id = app.parts.tokens.newId(Date.now());
    const [redis, [{ stream }]] = [redisAt(env.SPILLWAY_REDIS_URL), oldShards(app.parts.deployment.id)];
    const line = [id, 'ann', sale.definition.items[0].sku, 1, '', ''].join('\t');
    await redis.xadd(stream, '*', 'sale', sale.id, 'requests', line);
    const becomesAnOrder = () =>
      eventually(async () => {
        expect(await api.orders(sale)).toMatchObject([{ id }]);
        expect(await redis.exists(stream)).toBe(0);
      });
    return { ...app.parts, sale, becomesAnOrder };
  }

  it('does not hold up the start while the database rejects every order', async () => {
    const { database, becomesAnOrder } = await leavePending();
    const run = (text: string) => sql.raw(text).execute(database.dialect.writer);
    await run('alter table spillway_orders add constraint picky check (false) not valid');
    await start();
    await run('alter table spillway_orders drop constraint picky');
    await becomesAnOrder();
  });

  it('outlasts a quarantine', async () => {
    const { quarantine, sale, becomesAnOrder } = await leavePending();
    await quarantine.begin('database_moved');
    const { api } = await start();
    expect(await api.orders(sale)).toEqual([]);
    bodyOf(await api.admin('DELETE', '/admin/quarantine'), 204);
    await becomesAnOrder();
  });
});
