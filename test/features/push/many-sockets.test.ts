// @module-tag slow
import { expect, it } from 'vitest';
import { eventually, mintJwt, SKU } from '../../support/api.ts';
import { pipeline } from '../../support/pipeline.ts';
import { eachSetup } from '../../support/setups.ts';
import { logIn } from '../../support/sockets.ts';

const SOCKETS = 10_000;
const AT_ONCE = 250;

eachSetup(
  'a crowd of sockets',
  ({ start, spawn }) => {
    it("gives each of 10,000, across two instances, its own result and nobody else's", async () => {
      // Processes of their own, so that no one process holds both ends of every socket.
      const instances = await Promise.all([spawn(), spawn()]);
      const { api, app } = await start({ SPILLWAY_ROLES: 'admin' });
      const sale = await api.createSale({ stock: SOCKETS });
      const buyers = Array.from({ length: SOCKETS }, (_, index) => {
        const id = `buyer-${index}`;
        return { id, jwt: mintJwt(id), ...app.parts.tokens.issue(sale.id, id, Date.now()) };
      });
      const sockets: Awaited<ReturnType<typeof logIn>>[] = [];
      while (sockets.length < SOCKETS) {
        const next = buyers.slice(sockets.length, sockets.length + AT_ONCE);
        sockets.push(...(await Promise.all(next.map(({ jwt }, index) => logIn(instances[index % 2].url, jwt, sale)))));
      }

      // Half of the buyers buy at the instance that does not hold their socket.
      const half = SOCKETS / 2;
      const answers = await Promise.all(
        instances.map(({ url }, side) =>
          pipeline(url, half, (index) => {
            const { jwt, token } = buyers[side * half + index];
            return { path: '/seckill', bearer: jwt, body: { saleId: sale.id, sku: SKU, token } };
          }),
        ),
      );
      expect(answers.map((each) => (each[200] ?? 0) + (each[202] ?? 0))).toEqual([half, half]);
      await eventually(() => expect(sockets.filter(({ messages }) => messages.length < 2).length).toBe(0));
      await api.cleanAudit(sale);

      // A close comes after all that was sent, so nothing stray can still be on its way.
      expect(await Promise.all(instances.map(({ stop }) => stop()))).toEqual([0, 0]);
      expect(new Set(await Promise.all(sockets.map(({ closed }) => closed)))).toEqual(new Set([1012]));
      const heard = sockets.map(({ results }) => results().map((each) => `${each.requestId} ${each.order.buyerId}`));
      expect(heard).toEqual(buyers.map(({ requestId, id }) => [`${requestId} ${id}`]));
    });
  },
  { autostart: false, only: ['redis+postgres'] },
);
