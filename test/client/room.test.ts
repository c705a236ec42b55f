// @module-tag slow
import { expect, it, vi } from 'vitest';
import { createAdminClient, createClient } from '../../src/client/index.ts';
import { roomSale, startNow } from '../features/room/calls.ts';
import { ADMIN_KEY, eventually, mintJwt, SKU, secondsFromNow } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

function newStorage() {
  const items = new Map();
  return { items, getItem: async (key) => items.get(key), setItem: async (key, value) => items.set(key, value) };
}

eachSetup(
  'the client in a waiting room',
  ({ start }) => {
    it('buys in one call, and keeps its place across a reload, a new JWT and another login', async () => {
      const { api, url } = await start();
      const sale = await roomSale(api, 600, { stock: 1, waitlist: true });
      const storage = newStorage();
      const visit = (name, claims?) => createClient({ url, jwt: mintJwt(name, claims), storage });
      const purchase = { saleId: sale.id, sku: SKU };
      const leaveAtOnce = async (client) => {
        const leave = new AbortController();
        const outcome = await client.buy(purchase, { signal: leave.signal, onProgress: () => leave.abort() });
        expect(outcome.status).toBe('UNKNOWN');
      };
      await leaveAtOnce(visit('ann'));
      const [[, firstPass]] = JSON.parse([...storage.items.values()][0]);
      await leaveAtOnce(visit('bob'));

      await api.updateSale(sale, { startsAt: secondsFromNow(1) });
      const fetches = vi.spyOn(globalThis, 'fetch');
      const stages = [];
      const outcome = await visit('ann', { iat: 1 }).buy(purchase, { onProgress: ({ stage }) => stages.push(stage) });
      expect(outcome).toMatchObject({ status: 'SUCCESS', order: { buyerId: 'ann' } });
      expect(stages.at(-1)).toBe('admitted');
      const entries = fetches.mock.calls.filter(([address]) => String(address).endsWith('/seckill/room'));
      // Bob's pass, none, her own, and her own again at her turn. The start itself causes no call to a gateway.
      expect(entries.length).toBeLessThanOrEqual(4);
      expect(JSON.parse(entries.at(-1)[1].body).pass.split('.')[3]).toBe(firstPass.split('.')[3]);

      const cy = createClient({ url, jwt: mintJwt('cy') });
      await eventually(async () => expect((await cy.room(sale.id)).soldOut).toBe(true));
      expect(await cy.buy(purchase)).toMatchObject({ status: 'REFUSED', code: 'sold_out' });
      expect(await cy.joinLine({ saleId: sale.id, skus: [SKU] })).toMatchObject({ status: 'WAITING', position: 1 });
      const admin = createAdminClient({ url, key: ADMIN_KEY });
      await eventually(async () => expect(await admin.room(sale.id)).toMatchObject({ admitted: 2 }));
    });

    it('learns its new rank when the start of a paused sale is moved', { tags: 'slow' }, async () => {
      const { api, url } = await start();
      const sale = await roomSale(api, 60_000, { startsAt: secondsFromNow(-500) });
      await api.admin('POST', `/admin/sales/${sale.id}/pause`);
      const seen = [];
      const client = createClient({ url, jwt: mintJwt('eve'), storage: null });
      const waiting = client.waitForTurn(sale.id, { onProgress: (progress) => seen.push(progress) });
      await eventually(() => expect(seen.at(-1)).toMatchObject({ stage: 'waiting', room: { state: 'PAUSED' } }));
      await startNow(api, sale);
      await api.admin('POST', `/admin/sales/${sale.id}/resume`);
      expect(await waiting).toMatchObject({ status: 'ADMITTED' });
    });

    it('waits for the room to open, and goes on when it is removed', async () => {
      const { api, url } = await start();
      const room = { opensAt: secondsFromNow(2), admitPerMinute: 1 };
      const sale = await roomSale(api, 1, { room, startsAt: room.opensAt });
      await api.admin('POST', `/admin/sales/${sale.id}/pause`);
      const broken = { getItem: () => '{', setItem: () => Promise.reject(new Error('full')) };
      const client = createClient({ url, jwt: mintJwt('dee'), storage: broken });
      const seen = [];
      const waiting = client.waitForTurn(sale.id, { onProgress: (progress) => seen.push(progress) });
      await eventually(() =>
        expect(seen.at(-1)).toMatchObject({ stage: 'waiting', position: 1, room: { state: 'PAUSED' } }),
      );
      await api.updateSale(sale, { room: undefined });
      expect(await waiting).toMatchObject({ status: 'ADMITTED' });
    });
  },
  { only: ['embedded'], autostart: false },
);
