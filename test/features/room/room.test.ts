import { hash } from 'node:crypto';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ownSentence } from '../../../web/console/problems.ts';
import { figureOf, scrape } from '../../platform/telemetry/scrape.ts';
import { bodyOf, eventually, expectProblem, mintJwt, SKU, saleDefinition, secondsFromNow } from '../../support/api.ts';
import { times } from '../../support/crowds.ts';
import { exec, ROOT } from '../../support/program.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';
import { adminRoom, entrant, publicRoom, roomSale, setPace, startNow } from './calls.ts';

eachSetup(
  'a waiting room',
  ({ start, manyInstances }) => {
    it('shuffles the early, admits in order on every instance, and says when all is sold', {
      tags: 'slow',
    }, async () => {
      const { api, url } = await start();
      const other = manyInstances ? (await start({ SPILLWAY_ROLES: 'gateway,catalog,scheduler' })).api : api;
      const sale = await roomSale(api, 1, { stock: 1, waitlist: true });
      const early = await times(8, (index) => entrant(index % 2 ? api : other, sale));
      expect(early[0].first).toMatchObject({ admitted: false, position: null, rank: null });
      expect(early[0].first.waitSeconds).toBeGreaterThan(1_700);
      for (const at of [api, other]) await entrant(at, sale, early[0].id);
      expectProblem(await early[0].tryToken(), 403, 'not_admitted');
      const before = await eventually(async () => {
        const room = await publicRoom(api, sale);
        expect(room).toMatchObject({ state: 'SCHEDULED', seed: null, waiting: 8, frontier: 0 });
        return room;
      });

      await startNow(api, sale);
      await eventually(async () => expect((await publicRoom(other, sale)).seed).not.toBeNull());
      const { seed, seedHash } = await publicRoom(api, sale);
      expect([seedHash, hash('sha256', seed)]).toEqual([before.seedHash, before.seedHash]);
      expect(JSON.stringify(bodyOf(await api.admin('GET', `/admin/sales/${sale.id}`)))).not.toContain(seed);
      const late = await entrant(api, sale);
      const ranked = await Promise.all([...early, late].map(async (each) => ({ ...each, ...(await each.place()) })));
      ranked.sort((a, b) => a.rank - b.rank);
      const [first, second] = ranked;
      expect(ranked.at(-1).id).toBe(late.id);
      for (const { id, pass, rank } of [second, ranked.at(-1)]) {
        const args = [join(ROOT, 'examples/room-rank.mjs'), `${url}/seckill/sales/${sale.id}/room`, id, pass];
        expect(JSON.parse((await exec(process.execPath, args)).stdout)).toMatchObject({ rank, admitted: false });
      }

      await eventually(async () => {
        const places = await Promise.all(ranked.map((each) => each.place()));
        expect(places.map(({ position }) => position)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
      }, 20_000);
      const { token } = await eventually(async () => bodyOf(await first.tryToken(other)));
      expectProblem(await second.tryToken(other), 403, 'not_admitted');
      expectProblem(await first.tryToken(api, { pass: undefined }), 403, 'not_admitted');
      await first.order(sale, { token });
      await eventually(async () =>
        expect(await publicRoom(api, sale)).toMatchObject({ soldOut: true, waitlist: true }),
      );
      // This buyer may be on the other instance, which reads the stock by itself.
      await eventually(async () => expect(await second.place()).toMatchObject({ admitted: false, soldOut: true }));
      expectProblem(await second.tryJoin({ skus: [SKU] }), 403, 'not_admitted');
      await eventually(async () => {
        expect(await adminRoom(api, sale)).toMatchObject({ entered: 9, waiting: 8, admitted: 1, admitPerMinute: 1 });
        const metrics = await scrape(api);
        expect(['waiting', 'admitted'].map((name) => figureOf(metrics, `spillway_room_${name}`))).toEqual([8, 1]);
      });

      await setPace(api, sale, 60_000);
      await eventually(async () => expect(bodyOf(await second.tryJoin({ skus: [SKU] })).position).toBe(1));
      await eventually(async () => expect(await adminRoom(api, sale)).toMatchObject({ waiting: 0 }));
      bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/end`));
      expectProblem(await api.buyer().send('POST', '/seckill/room', { saleId: sale.id }), 409, 'ended');
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

eachSetup(
  "a room's rules",
  ({ start }) => {
    it('refuse false passes and bad terms, and let codes and presale buyers past', async () => {
      const { api } = await start();
      const presale = { claim: 'vip', startsAt: secondsFromNow(-5) };
      const sale = await roomSale(api, 1, { presale, eligibility: { claim: 'member' } });
      const [another, plain] = [await roomSale(api, 1), await api.createSale()];
      const ann = await entrant(api, sale, 'ann.张', { member: true });
      const { pass } = ann.first;
      const refused = async (buyer, saleId, given, words) => {
        for (const path of ['/seckill/room', '/seckill/token']) {
          const reply = await buyer.send('POST', path, { saleId, pass: given });
          expectProblem(reply, 403, 'invalid_pass', { detail: expect.stringContaining(words) });
        }
      };
      await refused(ann, another.id, pass, 'another sale');
      await refused(api.buyer(), sale.id, pass, 'another buyer');
      const altered = [pass.replace(/\.(\d{13})\./, '.$1.code.'), pass.slice(0, -1), `x${pass}`, `${pass}é`, '', '.'];
      for (const given of altered) await refused(ann, sale.id, given, 'altered');
      const renewed = api.buyer(ann.id, mintJwt(ann.id, { member: true, iat: 1 }));
      expect(bodyOf(await renewed.send('POST', '/seckill/room', { saleId: sale.id, pass })).pass).toBe(pass);

      const enter = (saleId) => api.buyer().send('POST', '/seckill/room', { saleId });
      expectProblem(await enter(sale.id), 403, 'not_eligible');
      expectProblem(await enter(plain.id), 409, 'no_room');
      expectProblem(await api.get(`/seckill/sales/${plain.id}/room`), 409, 'no_room');
      await api.updateSale(another, { room: { opensAt: secondsFromNow(600), admitPerMinute: 1 } });
      expectProblem(await enter(another.id), 409, 'not_started');
      const wrong = saleDefinition({ room: { opensAt: secondsFromNow(600), admitPerMinute: 1 } });
      expectProblem(await api.admin('PUT', '/admin/sales/wrong', wrong), 400, 'invalid_request', {
        field: 'room.opensAt',
      });

      const vip = await entrant(api, sale, 'vip', { member: true, vip: true });
      expect(vip.first).toMatchObject({ admitted: true, position: 0 });
      await vip.order(sale);

      bodyOf(await api.admin('POST', `/admin/sales/${sale.id}/codes`, { codes: ['GUEST'] }), 201);
      const guest = api.buyer();
      const coded = bodyOf(await guest.send('POST', '/seckill/code', { saleId: sale.id, code: 'GUEST' })).pass;
      const { token } = bodyOf(await guest.send('POST', '/seckill/token', { saleId: sale.id, pass: coded }));
      await guest.order(sale, { token });
      const forged = `${(await vip.token(sale)).token}.code`;
      expectProblem(await vip.buy(sale, { token: forged }), 403, 'invalid_token');

      // A seed that was public must not shuffle a later start.
      await api.updateSale(another, { room: sale.definition.room });
      await startNow(api, another);
      const { seedHash } = await publicRoom(api, another);
      await api.updateSale(another, { startsAt: secondsFromNow(600) });
      expect((await publicRoom(api, another)).seedHash).not.toBe(seedHash);
    });

    it('fix the start once buyers are admitted, and refuse the pass of a deleted sale with the same id', {
      tags: 'slow',
    }, async () => {
      const { api, app, stop } = await start();
      const sale = await roomSale(api, 60_000);
      const ann = await entrant(api, sale);
      await startNow(api, sale);
      await eventually(async () => bodyOf(await ann.tryToken()));
      const { pass } = await ann.place();
      for (const room of [sale.definition.room, undefined]) {
        const moved = { ...sale.definition, room, startsAt: secondsFromNow(600) };
        const reply = await api.admin('PUT', `/admin/sales/${sale.id}`, moved);
        expectProblem(reply, 409, 'edit_refused', { field: 'startsAt' });
        expect(ownSentence(reply.body)).toContain('Pause the sale');
      }
      await setPace(api, sale, 1);
      bodyOf(await ann.tryToken());

      await app.parts.database.write(async (db) => {
        await db.deleteFrom('spillway_journal').where('sale_id', '=', sale.id).execute();
        await db.deleteFrom('spillway_items').where('id', '=', `${sale.id}:${SKU}`).execute();
        await db.deleteFrom('spillway_sales').where('id', '=', sale.id).execute();
      });
      await stop();
      const { api: later } = await start();
      bodyOf(await later.admin('PUT', `/admin/sales/${sale.id}`, sale.definition), 201);
      for (const given of [ann.first.pass, pass]) {
        const detail = expect.stringContaining('earlier sale');
        expectProblem(await ann.tryToken(later, { pass: given }), 403, 'invalid_pass', { detail });
      }
    });

    it('hold the frontier in a pause and in a quarantine', { tags: 'slow' }, async () => {
      const { api, app } = await start();
      const sales = await times(2, () => roomSale(api, 60_000, { startsAt: secondsFromNow(-60) }));
      /** Waits for the steps that would have admitted a new entry. */
      const staysOut = async (sale) => {
        const buyer = await entrant(api, sale);
        const until = Date.now() + 2_000;
        await eventually(async () => expect(Date.parse((await adminRoom(api, sale)).movedAt)).toBeGreaterThan(until));
        expect(await publicRoom(api, sale)).toMatchObject({ state: 'PAUSED', frontier: 0, waiting: 1 });
        return buyer;
      };
      bodyOf(await api.admin('POST', `/admin/sales/${sales[0].id}/pause`));
      const paused = await staysOut(sales[0]);
      app.parts.settings.setQuarantined(true);
      bodyOf(await api.admin('POST', `/admin/sales/${sales[0].id}/resume`));
      const quarantined = await staysOut(sales[1]);
      app.parts.settings.setQuarantined(false);
      for (const buyer of [paused, quarantined]) await eventually(async () => bodyOf(await buyer.tryToken()));
    });

    it('keep a place across a rotation of the key, until the old key is revoked', { tags: 'slow' }, async () => {
      const { api } = await start();
      const sale = await roomSale(api, 1);
      const ann = await entrant(api, sale);
      const revoke = () => api.admin('DELETE', '/admin/signing-keys/pass-1');
      expectProblem(await revoke(), 409, 'invalid_state');
      bodyOf(await api.admin('POST', '/admin/signing-keys', { purpose: 'pass' }), 201);
      const { keys } = bodyOf(await api.admin('GET', '/admin/signing-keys'));
      expect(keys).toEqual(['pass-2', 'pass-1'].map((id) => ({ id, purpose: 'pass', signsFrom: expect.any(String) })));
      await expect.poll(async () => (await ann.place()).pass, { interval: 250, timeout: 30_000 }).toMatch(/^pass-2\./);
      const { pass } = await ann.place();
      expect(pass.split('.').slice(1, -1)).toEqual(ann.first.pass.split('.').slice(1, -1));
      bodyOf(await revoke(), 204);
      await eventually(async () => expectProblem(await ann.tryToken(), 403, 'invalid_pass'));
      expectProblem(await ann.tryToken(api, { pass }), 403, 'not_admitted');
    });
  },
  { only: ['embedded'], autostart: false },
);
