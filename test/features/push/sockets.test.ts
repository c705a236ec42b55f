import { once } from 'node:events';
import { expect, it, onTestFinished, vi } from 'vitest';
import { bodyOf, eventually, mintJwt, SKU } from '../../support/api.ts';
import { eachSetup } from '../../support/setups.ts';
import { logIn, openSocket } from '../../support/sockets.ts';

type Opened = Awaited<ReturnType<typeof openSocket>>;

async function expectRefused({ closed, messages }: Opened, closeCode: number, code: string) {
  expect(await closed).toBe(closeCode);
  expect(messages.at(-1)).toEqual({ type: 'error', code, detail: expect.any(String) });
}

/** The server has then read all that this socket sent before, and the socket is still open. */
async function roundTrip({ socket, closed }: Opened) {
  socket.ping();
  expect(await Promise.race([once(socket, 'pong').then(() => 'open'), closed])).toBe('open');
}

eachSetup(
  'sockets',
  ({ start }) => {
    async function selling(fields = {}) {
      const instance = await start();
      return { ...instance, sale: await instance.api.createSale(fields), jwt: mintJwt('ann') };
    }

    /** Returns a way to let one round of heartbeats pass. */
    function takeOverHeartbeats() {
      vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
      onTestFinished(() => void vi.useRealTimers());
      return () => vi.advanceTimersByTime(25_000);
    }

    it('are closed if no login comes in time, and only then', { tags: 'slow' }, async () => {
      const { url, jwt, sale } = await selling();
      const loggedIn = await logIn(url, jwt, sale);
      await expectRefused(await openSocket(url), 4401, 'unauthenticated');
      await roundTrip(loggedIn);
    });

    it('refuse bad and expired JWTs, and sales that buyers cannot see', async () => {
      const { api, url, jwt, sale } = await selling();
      for (const bad of ['', 'junk', `${jwt.slice(0, -4)}AAAA`, mintJwt('ann', { exp: 1 })])
        await expectRefused(await logIn(url, bad, sale), 4401, 'unauthenticated');
      for (const unseen of [{ id: 'none' }, { id: 'a\0' }, await api.createSale({ visibility: 'draft' })])
        await expectRefused(await logIn(url, jwt, unseen), 4404, 'unknown_sale');
    });

    it('refuse junk, a second message and a huge one', async () => {
      const { url, jwt, sale } = await selling();
      for (const junk of ['', '{', 'null', '7', '[]', '{"jwt":1,"saleId":{}}', Buffer.from([0xff, 0])]) {
        const opened = await openSocket(url);
        opened.socket.send(junk);
        await expectRefused(opened, 4400, 'invalid_request');
      }
      const twice = await logIn(url, jwt, sale);
      twice.socket.send(JSON.stringify({ jwt: mintJwt('bob'), saleId: sale.id }));
      await expectRefused(twice, 4400, 'invalid_request');
      const huge = await openSocket(url);
      huge.socket.send('x'.repeat(16 * 1_024 + 1));
      expect(await huge.closed).toBe(1009);
    });

    it('are limited for each buyer, and in all, until one closes', async () => {
      const { api, url, jwt, sale } = await selling();
      const tabs = await Promise.all(Array.from({ length: 20 }, () => logIn(url, jwt, sale)));
      await expectRefused(await logIn(url, jwt, sale), 4429, 'rate_limited');
      bodyOf(await api.admin('PATCH', '/admin/settings', { maxSockets: 20 }));
      await expect(openSocket(url)).rejects.toThrow('503');
      tabs[0].socket.close();
      await eventually(async () => expect((await logIn(url, jwt, sale)).messages).toEqual([{ type: 'ready' }]));
      bodyOf(await api.admin('PATCH', '/admin/settings', { maxSockets: 1_000 }));
    });

    it('are dropped when they miss a heartbeat', async () => {
      const beat = takeOverHeartbeats();
      const { url, jwt, sale } = await selling();
      const [alive, dead] = [await logIn(url, jwt, sale), await logIn(url, jwt, sale, { autoPong: false })];
      beat();
      await Promise.all([once(alive.socket, 'ping'), once(dead.socket, 'ping')]);
      await roundTrip(alive);
      beat();
      expect(await dead.closed).toBe(1006);
      await roundTrip(alive);
    });

    it('are closed at the heartbeat after the JWT expires or the buyer is blocked', { tags: 'slow' }, async () => {
      const beat = takeOverHeartbeats();
      const { api, url, sale } = await selling();
      // If the JWT expires before its login arrives, the next try gets twice the time.
      let seconds = 0.5;
      const { exp, ...expiring } = await eventually(async () => {
        seconds *= 2;
        const exp = Math.ceil(Date.now() / 1_000) + seconds;
        const opened = await logIn(url, mintJwt('ann', { exp }), sale);
        expect(opened.messages).toEqual([{ type: 'ready' }]);
        return { exp, ...opened };
      });
      const blocked = await logIn(url, mintJwt('bot'), sale);
      expect([...expiring.messages, ...blocked.messages]).toEqual([{ type: 'ready' }, { type: 'ready' }]);
      bodyOf(await api.admin('PATCH', '/admin/settings', { blockedBuyers: ['bot'] }));
      await eventually(() => expect(Date.now()).toBeGreaterThan(exp * 1_000 + 50));
      beat();
      await expectRefused(expiring, 4401, 'unauthenticated');
      await expectRefused(blocked, 4403, 'blocked');
      await expectRefused(await logIn(url, mintJwt('bot'), sale), 4403, 'blocked');
    });

    it('are dropped when they do not read, which holds up nobody else', async () => {
      const orders = 4_000;
      const checkoutUrl = `https://shop.example/${'x'.repeat(1_900)}`;
      const { app, url, jwt, sale } = await selling({ stock: orders, limitPerBuyer: orders, checkoutUrl });
      const [slow, quick] = [await logIn(url, jwt, sale), await logIn(url, jwt, sale)];
      slow.socket.pause();
      const buy = () => {
        const id = app.parts.tokens.newId(Date.now());
        const request = { id, buyerId: 'ann', lines: [{ sku: SKU, quantity: 1 }], channel: '', trace: '' };
        return app.parts.committer.submit(sale.id, { type: 'buy', admitted: true, request });
      };
      for (let made = 0; made < orders; made += 100) await Promise.all(Array.from({ length: 100 }, buy));
      await eventually(() => expect(quick.results().length).toBe(orders));
      slow.socket.resume();
      expect(await slow.closed).toBe(1006);
      expect(slow.results().length).toBeLessThan(orders);
    });

    it('are told to reconnect when the instance stops, which a deaf one does not hold up', async () => {
      const { url, jwt, sale, stop } = await selling();
      const [loggedIn, silent, deaf] = [
        await logIn(url, jwt, sale),
        await openSocket(url),
        await logIn(url, jwt, sale),
      ];
      deaf.socket.pause();
      await stop();
      expect([await loggedIn.closed, await silent.closed]).toEqual([1012, 1012]);
    });
  },
  { autostart: false, only: ['embedded'] },
);
