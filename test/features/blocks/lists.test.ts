import { expect, it } from 'vitest';
import { createAdminClient } from '../../../src/client/index.ts';
import { BlockLists } from '../../../src/features/blocks/lists.ts';
import { Blocking } from '../../../src/http/identity/blocking.ts';
import { RangeSet } from '../../../src/platform/addresses.ts';
import { ADMIN_KEY, bodyOf, eventually, expectProblem, type Json } from '../../support/api.ts';
import { configure, times } from '../../support/crowds.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

const bots = (count: number) => Array.from({ length: count }, (_, index) => `bot${index}`);

async function all(rows: AsyncIterable<Json>) {
  const found: Json[] = [];
  for await (const row of rows) found.push(row);
  return found;
}

eachSetup(
  'block lists as rows',
  ({ start, manyInstances }) => {
    async function open() {
      const engine = await start();
      await configure(engine.api);
      const admin = createAdminClient({ url: engine.url, key: ADMIN_KEY });
      return { ...engine, admin, database: engine.app.parts.database };
    }

    it('keeps additions that are made at once, lists them, and carries them to other instances', {
      tags: 'slow',
    }, async () => {
      const { api, admin } = await open();
      const there = manyInstances ? (await start()).api : api;
      const { id: saleId } = await api.createSale();
      const tokenStatus = async (id) => (await there.buyer(id).send('POST', '/seckill/token', { saleId })).status;
      expect(await times(12, (n) => admin.block({ buyers: [`bot${n}`] }))).toEqual(Array(12).fill(1));
      const more = { buyers: [...bots(110), 'bot0', 'BOT0', 'bot0 '], ranges: ['203.0.113.0/24'] };
      expect(await admin.block(more)).toBe(101);
      expect(new Set((await all(admin.blocks())).map(({ value }) => value)).size).toBe(113);
      expect(await all(admin.blocks({ kind: 'range' }))).toMatchObject([{ value: '203.0.113.0/24', actor: 'admin' }]);
      expect(await all(admin.blocks({ value: 'bot0' }))).toMatchObject([{ kind: 'buyer', value: 'bot0' }]);
      await eventually(async () => expect(await tokenStatus('bot109')).toBe(403));

      expect(await admin.unblock({ buyers: ['bot3', 'nobody'] })).toBe(1);
      expect(await all(admin.blocks({ value: 'bot3' }))).toEqual([]);
      await eventually(async () => expect(await tokenStatus('bot3')).toBe(200));
      expect(await tokenStatus('bot4')).toBe(403);
      expect((await admin.settingsLog().next()).value).toMatchObject({
        blocks: [{ kind: 'buyer', action: 'removed', count: 1, values: ['bot3'] }],
      });
      expect(await admin.block({ buyers: ['bot3'] })).toBe(1);
    });

    it('replaces a list through the settings, and neither stores nor reads it again for a pause', async () => {
      const { admin, database } = await open();
      const blockedBuyers = bots(5_001);
      expect((await admin.changeSettings({ blockedBuyers })).blockedBuyers).toEqual(blockedBuyers);
      const copy = new BlockLists(database);
      await copy.refresh();
      const firstRead = copy.blockedBuyers;
      for (const paused of [true, false]) await admin.changeSettings({ paused });
      await admin.changeSettings({ blockedBuyers: [...blockedBuyers.slice(1), 'new'] });
      await Promise.all([copy.refresh(), copy.refresh()]);

      expect(copy.blockedBuyers).toBe(firstRead);
      expect([...firstRead]).toEqual([...blockedBuyers.slice(1), 'new']);
      const stored = await database.read((db) =>
        db.selectFrom('spillway_settings').select(['patch', 'body']).execute(),
      );
      expect(JSON.stringify(stored)).not.toContain('bot5000');
      expect(await admin.changeSettings({ blockedBuyers: [] })).toMatchObject({ blockedBuyers: [] });
    });

    it('reads the lists again after a restore, and when the rows of lifted blocks have gone', async () => {
      const { admin, database } = await open();
      const copy = new BlockLists(database);
      const change = (work) => database.write((db) => work(db).execute());
      const latestVersion = async () => (await admin.settingsLog().next()).value.version;
      await admin.block({ buyers: ['lost'] });
      await copy.refresh();
      const lost = await latestVersion();
      for (const table of ['spillway_settings', 'spillway_blocks'])
        await change((db) => db.deleteFrom(table).where('version', '=', lost));
      for (const id of ['ann', 'bob']) await admin.block({ buyers: [id] });
      await copy.refresh();
      expect([...copy.blockedBuyers]).toEqual(['ann', 'bob']);

      await admin.unblock({ buyers: ['ann'] });
      const lifted = await latestVersion();
      await change((db) => db.updateTable('spillway_settings').set({ changed_at: 1 }).where('version', '=', lifted));
      await change((db) => db.updateTable('spillway_blocks').set({ lifted_at: 1 }).where('version', '=', lifted));
      await admin.block({ buyers: ['cy'] });
      expect(await change((db) => db.selectFrom('spillway_blocks').select('id').where('lifted_at', '=', 1))).toEqual(
        [],
      );
      await copy.refresh();
      expect([...copy.blockedBuyers]).toEqual(['bob', 'cy']);
    });
  },
  { only: EVERY_DATABASE, autostart: false },
);

eachSetup(
  'a block that is refused',
  ({ api }) => {
    const proxied = { 'x-forwarded-for': '192.0.2.1' };
    const viaProxy = (method, path, body) => api.call(method, path, { bearer: ADMIN_KEY, body, headers: proxied });
    const ranges = ['203.0.113.0/24'];

    it('is a new range behind a proxy that is not trusted, and changes nothing', async () => {
      const refused = await viaProxy('PATCH', '/admin/settings', { paused: true, blockedRanges: ranges });
      expectProblem(refused, 409, 'invalid_state', { field: 'blockedRanges' });
      expect(refused.body.detail).toContain('SPILLWAY_TRUSTED_PROXIES');
      expectProblem(await viaProxy('POST', '/admin/blocks', { buyers: ['a'], ranges }), 409, 'invalid_state');
      const untouched = { paused: false, blockedBuyers: [], blockedRanges: [] };
      expect(bodyOf(await api.admin('GET', '/admin/settings'))).toMatchObject(untouched);

      bodyOf(await api.admin('POST', '/admin/blocks', { ranges }));
      bodyOf(await viaProxy('PATCH', '/admin/settings', { blockedBuyers: ['a'], blockedRanges: ranges }));
      expect(bodyOf(await viaProxy('POST', '/admin/blocks/remove', { ranges }))).toEqual({ removed: 1 });

      await times(10, () => api.buyer().send('POST', '/seckill/token', { saleId: 'none' }, proxied));
      expectProblem(await api.admin('POST', '/admin/blocks', { ranges }), 409, 'invalid_state', { field: 'ranges' });
    });

    it('is one too many for the list', { tags: 'slow' }, async () => {
      expect(bodyOf(await api.admin('POST', '/admin/blocks', { buyers: bots(100_000) }))).toEqual({ added: 100_000 });
      expectProblem(await api.admin('POST', '/admin/blocks', { buyers: ['one more'] }), 409, 'invalid_state');
    });
  },
  { only: ['embedded'], freshStores: true },
);

it.for<[string, string[], boolean]>([
  ['10.0.0.5', [], true],
  ['::ffff:10.0.0.5', [], true],
  ['10.0.0.5', ['10.0.0.0/8'], false],
  ['8.8.8.8', [], false],
])('judges forwarded calls from %s, trusting %j', ([remoteAddress, trusted, hidden]) => {
  const blocking = new Blocking({ blockedBuyers: new Set(), blockedRanges: new RangeSet([]) }, trusted);
  const call: Json = { socket: { remoteAddress }, headers: { 'x-forwarded-for': '192.0.2.1' } };
  for (let count = 0; count < 10; count++) blocking.blocksAddressOf(call);
  expect(blocking.addressesHidden({ headers: {} } as Json)).toBe(hidden);
});

it('keeps a network blocked while another spelling of it is on the list', () => {
  const ranges = new RangeSet(['203.0.113.0/24', '203.0.113.9/24', '203.0.113.0/24']);
  ranges.delete('203.0.113.0/24');
  expect(ranges.has('203.0.113.1')).toBe(true);
  ranges.delete('203.0.113.9/24');
  expect([ranges.has('203.0.113.1'), ranges.empty]).toEqual([false, true]);
});
