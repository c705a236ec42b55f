import { expect, it, vi } from 'vitest';
import { createAdminClient, createClient } from '../../../src/client/index.ts';
import { GUESSES } from '../../../src/features/codes/codes.ts';
import { definitionOf } from '../../../src/features/sales/shape.ts';
import { begin } from '../../../src/ledger/quarantine/store.ts';
import {
  ADMIN_KEY,
  bodyOf,
  eventually,
  expectProblem,
  item,
  mintJwt,
  SKU,
  secondsFromNow,
  tally,
} from '../../support/api.ts';
import { times } from '../../support/crowds.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { openRehearsal, tablesNaming } from '../rehearsal/support.ts';
import { entrant, publicRoom, roomSale } from '../room/calls.ts';

const tryAdd = (api, { id }, body) => api.admin('POST', `/admin/sales/${id}/codes`, body);
const add = async (api, sale, body) => bodyOf(await tryAdd(api, sale, body), 201);
const revoke = (api, { id }, ...codes) => api.admin('POST', `/admin/sales/${id}/codes/revoke`, { codes });
const list = async (api, { id }, query = '') => bodyOf(await api.admin('GET', `/admin/sales/${id}/codes?${query}`));
const redeem = (buyer, { id }, code, pass?) => buyer.send('POST', '/seckill/code', { saleId: id, code, pass });
const tryToken = (buyer, { id }, pass) => buyer.send('POST', '/seckill/token', { saleId: id, pass });
const tokenFor = async (buyer, sale, code) => {
  const { pass } = bodyOf(await redeem(buyer, sale, code));
  return { pass, token: bodyOf(await tryToken(buyer, sale, pass)).token };
};

eachSetup(
  'access codes',
  ({ start, manyInstances }) => {
    it('admit 3 of 1,000 buyers who race for 3 uses, and are listed, exported, revoked and deleted', {
      tags: 'slow',
    }, async () => {
      const { api, app } = await start();
      const other = manyInstances ? (await start({ SPILLWAY_ROLES: 'gateway' })).api : api;
      const sale = await api.createSale({ eligibility: { claim: 'member' } });
      const [code] = (await add(api, sale, { count: 1, uses: 3 })).codes;
      expect(code).toMatch(/^[2-9A-Z]{4}-[2-9A-Z]{4}-[2-9A-Z]{4}$/);
      const buyers = await times(1_000, (index) => (index % 2 ? api : other).buyer());
      const replies = await Promise.all(buyers.map((buyer) => redeem(buyer, sale, code)));
      expect(tally(replies.map(({ status, body }) => ({ status, code: body.code })))).toEqual({
        200: 3,
        invalid_code: 997,
      });

      const winner = buyers[replies.findIndex(({ status }) => status === 200)];
      const { pass, token } = await tokenFor(winner, sale, ` ${code.toLowerCase().replaceAll('-', ' – ')}\u200b`);
      await winner.order(sale, { token });
      const own = ['007', '=1+1', 'Äb;c', '春节-88'];
      expect(await add(api, sale, { codes: own, uses: 2 })).toEqual({ codes: own, added: 4 });
      const twice = await times(30, (index) => redeem((index % 2 ? api : other).buyer('张 伟'), sale, '春节８８'));
      expect(tally(twice)).toEqual({ 200: 30 });
      expect((await add(api, sale, { codes: ['春节88', 'new'], uses: 2 })).added).toBe(1);

      const page = await list(api, sale, 'limit=4');
      expect([...page.codes, ...(await list(api, sale, `cursor=${page.next}`)).codes]).toMatchObject([
        { code, status: 'USED_UP', uses: 3, used: 3 },
        ...own.map((each) => ({ code: each, status: 'ACTIVE', used: each === '春节-88' ? 1 : 0 })),
        { code: 'new' },
      ]);
      const overused = app.parts.database.write((db) => db.updateTable('spillway_codes').set({ used: 4 }).execute());
      await expect(overused).rejects.toThrow(/check|constraint/i);

      expectProblem(await revoke(api, sale, code, 'typo'), 400, 'invalid_request', { field: 'codes[1]' });
      bodyOf(await redeem(winner, sale, code));
      expect(bodyOf(await revoke(api, sale, code.toLowerCase()))).toEqual({ revoked: 1 });
      expect(bodyOf(await revoke(api, sale, code))).toEqual({ revoked: 0 });
      expectProblem(await redeem(winner, sale, code), 403, 'invalid_code');
      const after = bodyOf(await tryToken(other.buyer(winner.id), sale, pass));
      expectProblem(await winner.buy(sale, { token: after.token }), 403, 'not_eligible');
      expect(await winner.orders(sale)).toMatchObject([{ status: 'UNPAID' }]);

      const csv = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/codes.csv`)).replace(/,[^,]*Z\r/g, '\r');
      expect(csv.replace('\ufeff', '').split('\r\n').slice(0, 5)).toEqual([
        'code,status,uses,used,createdAt',
        expect.stringContaining(`${code},REVOKED,3,3`),
        "'007,ACTIVE,2,0",
        "'=1+1,ACTIVE,2,0",
        '"Äb;c",ACTIVE,2,0',
      ]);

      const rehearsal = await openRehearsal(api);
      bodyOf(
        await redeem(rehearsal.buyer('ann'), rehearsal, (await add(api, rehearsal, { count: 2_001 })).codes[2_000]),
      );
      bodyOf(await api.admin('DELETE', `/admin/rehearsals/${rehearsal.id}`), 204);
      expect(await tablesNaming(app.parts, rehearsal.id)).toEqual([]);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

eachSetup('what an access code opens', ({ api }) => {
  it('is stock that was held back, and its line', async () => {
    const items = [
      item(SKU, { stock: 1, pools: ['all'] }),
      item('vip', { stock: undefined, pools: ['all'], codeOnly: true }),
    ];
    const sale = await api.createSale({ pools: [{ id: 'all', stock: 2 }], items, waitlist: true, linesPerOrder: 2 });
    const page = bodyOf(await api.get(`/seckill/sales/${sale.id}`));
    expect(page.items.map(({ codeOnly }) => codeOnly)).toEqual([undefined, true]);
    await add(api, sale, { codes: ['FRIENDS'], uses: 2 });
    const [stranger, first, second] = await times(3, () => api.buyer());
    const join = (buyer, skus, pass?) => buyer.send('POST', '/seckill/line', { saleId: sale.id, skus, pass });
    const basket = { sku: undefined, lines: [{ sku: SKU }, { sku: 'vip' }] };
    for (const asked of [{ sku: 'vip' }, basket]) {
      expectProblem(await stranger.buy(sale, asked), 403, 'not_eligible', { sku: 'vip' });
    }
    await api.buyer().order(sale);
    expect(await stranger.purchase(sale)).toMatchObject({ code: 'sold_out' });
    await first.order(sale, { sku: 'vip', token: (await tokenFor(first, sale, 'friends')).token });

    const { pass } = await tokenFor(second, sale, 'friends');
    expectProblem(await join(stranger, [SKU, 'vip']), 403, 'not_eligible', { sku: 'vip' });
    expectProblem(await join(stranger, ['vip'], pass), 403, 'invalid_pass');
    const place = bodyOf(await join(second, ['vip'], pass));
    bodyOf(await revoke(api, sale, 'friends'));
    expect(bodyOf(await join(second, ['vip'], pass)).id).toBe(place.id);

    bodyOf(await join(stranger, [SKU]));
    const withFirst = (codeOnly) => ({ ...sale.definition, items: [{ ...items[0], codeOnly }, items[1]] });
    const put = (definition) => api.admin('PUT', `/admin/sales/${sale.id}`, definition);
    expectProblem(await put(withFirst(true)), 409, 'edit_refused', { field: 'items[0].codeOnly' });
    const unchanged = bodyOf(await put(withFirst(false)));
    expect(unchanged.revision).toBe(1);
    expect(definitionOf(withFirst(false))).toEqual(definitionOf(unchanged));
    await api.cleanAudit(sale);
  });
});

eachSetup(
  'the rules of access codes',
  ({ start }) => {
    it('limit guesses without a write, refuse bad input whole, and keep codes secret', async () => {
      const { api, app } = await start();
      const [sale, another] = [await api.createSale({ limitBy: ['phone'] }), await api.createSale()];
      await add(api, sale, { codes: ['HUSH-1', 'HUSH-2', 'HUSH-3'] });
      const [guesser, ann] = ['guesser', 'ann'].map((id) => api.buyer(id, mintJwt(id, { phone: id })));
      bodyOf(await redeem(guesser, sale, 'hush1'));
      const write = vi.spyOn(app.parts.database, 'write');
      const guesses = await times(GUESSES.limit + 5, (index) => redeem(guesser, sale, index ? `\0'${index}` : ''));
      expect(tally(guesses.map(({ body }) => body))).toEqual({ invalid_code: GUESSES.limit, rate_limited: 5 });
      expectProblem(await redeem(guesser, sale, 'hush2'), 429, 'rate_limited');
      bodyOf(await redeem(guesser, sale, 'hush1'));
      expectProblem(await redeem(ann, sale, 'hush1'), 403, 'invalid_code');
      expectProblem(await redeem(ann, another, 'hush2'), 403, 'invalid_code');
      expectProblem(await redeem(api.buyer(), sale, 'hush2'), 403, 'not_eligible');
      // The engine's own jobs write too, so only the writes of redemptions are counted.
      const redemptions = () => write.mock.calls.filter(([work]) => String(work).includes('redeemAll')).length;
      expect(redemptions()).toBe(0);
      bodyOf(await redeem(ann, sale, 'hush2'));
      expect(redemptions()).toBe(1);

      bodyOf(await revoke(api, sale, 'hush1'));
      for (const body of [{}, { count: 1, codes: ['a'] }, { count: 0 }, { count: 100_001 }, { count: 1, uses: 0 }]) {
        expectProblem(await tryAdd(api, sale, body), 400, 'invalid_request');
      }
      for (const bad of [' - ', 'O K', 'x'.repeat(101), 'a\nb', '\ud800']) {
        expectProblem(await tryAdd(api, sale, { codes: ['ok', bad] }), 400, 'invalid_request', { field: 'codes[1]' });
      }
      for (const body of [{ codes: ['ok', 'hush1'] }, { codes: ['ok', 'hush2'], uses: 2 }]) {
        expectProblem(await tryAdd(api, sale, body), 409, 'invalid_state', { field: 'codes[1]' });
      }
      expectProblem(await tryAdd(api, { id: 'none' }, { count: 1 }), 404, 'unknown_sale');
      const { database } = app.parts;
      await database.write((db) => begin(db, database.dialect, 'history_lost'));
      expectProblem(await redeem(ann, sale, 'hush3'), 409, 'paused');
      bodyOf(await api.admin('DELETE', '/admin/quarantine'), 204);
      bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));
      await eventually(async () => expectProblem(await redeem(ann, sale, 'hush2'), 409, 'ended'));
      expectProblem(await redeem(ann, sale, 'hush3'), 409, 'ended');
      expect((await list(api, sale)).codes.map(({ used }) => used)).toEqual([1, 1, 0]);
      expect((await list(api, sale, 'code=hush+2')).codes).toMatchObject([{ code: 'HUSH-2' }]);

      const { key: bearer } = bodyOf(await api.admin('POST', '/admin/keys', { name: 'clerk', scope: 'orders' }), 201);
      for (const path of ['codes', 'codes.csv']) {
        expectProblem(await api.call('GET', `/admin/sales/${sale.id}/${path}`, { bearer }), 403, 'forbidden');
      }
      const { activity } = bodyOf(await api.admin('GET', `/admin/activity?saleId=${sale.id}`));
      expect(activity.map(({ action }) => action)).toEqual(['sale.end', 'code.revoke', 'code.add', 'sale.create']);
      expect(JSON.stringify(activity)).not.toMatch(/hush/i);
    });

    it("refuse another buyer's pass, and keep each buyer's own place on a shared device", async () => {
      const { api, url } = await start();
      const sale = await roomSale(api, 1);
      await add(api, sale, { codes: ['friends'] });
      const [ann, bob] = [await entrant(api, sale), await entrant(api, sale)];
      expectProblem(await redeem(ann, sale, 'friends', bob.first.pass), 403, 'invalid_pass');
      expect((await list(api, sale)).codes[0].used).toBe(0);

      const kept = JSON.stringify([bob, ann].map(({ id, first }) => [id, first.pass]));
      const client = createClient({ url, jwt: ann.jwt, storage: { getItem: () => kept, setItem() {} } });
      const { pass } = await client.redeemCode(sale.id, 'friends');
      const place = (text: string) => text.split('.').slice(2, 5);
      expect(place(pass)).toEqual(place(ann.first.pass));
    });

    it('let a client that is waiting in the room into the presale, and keep its place after a revocation', async () => {
      const { api, url } = await start();
      const items = [item(SKU, { stock: 0 }), item('vip', { codeOnly: true })];
      const sale = await roomSale(api, 1, { items, presale: { claim: 'vip', startsAt: secondsFromNow(-5) } });
      const admin = createAdminClient({ url, key: ADMIN_KEY });
      const [code] = (await admin.addCodes(sale.id, { count: 1 })).codes;
      await eventually(async () => expect((await publicRoom(api, sale)).soldOut).toBe(true));

      const ann = api.buyer();
      const client = createClient({ url, jwt: ann.jwt });
      const onProgress = vi.fn();
      const buying = client.buy({ saleId: sale.id, sku: 'vip' }, { onProgress });
      await eventually(() => expect(onProgress).toHaveBeenCalled());
      await expect(client.redeemCode(sale.id, 'wrong')).rejects.toMatchObject({ code: 'invalid_code' });
      const enteredBefore = Date.now();
      const { pass } = await client.redeemCode(sale.id, code);
      expect(await buying).toMatchObject({ status: 'SUCCESS', order: { sku: 'vip' } });
      expect(Number(pass.split('.')[3])).toBeLessThan(enteredBefore);

      const enter = async () => bodyOf(await ann.send('POST', '/seckill/room', { saleId: sale.id, pass }));
      expect(await enter()).toMatchObject({ admitted: true, soldOut: false });
      expect(await admin.revokeCodes(sale.id, [code])).toBe(1);
      expect(await enter()).toMatchObject({ admitted: false, soldOut: true, pass });
      expectProblem(await tryToken(ann, sale, pass), 403, 'not_admitted');
    });
  },
  { only: ['embedded'], autostart: false },
);
