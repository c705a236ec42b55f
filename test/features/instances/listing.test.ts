import { hostname } from 'node:os';
import { expect, it } from 'vitest';
import { listInstances, recordHeartbeat, SILENCE_MS } from '../../../src/features/instances/store.ts';
import { ROLES } from '../../../src/platform/roles.ts';
import { VERSION } from '../../../src/platform/version.ts';
import { bodyOf, expectProblem } from '../../support/api.ts';
import { EVERY_DATABASE, eachSetup } from '../../support/setups.ts';

const listedBy = (api) => async () => bodyOf(await api.admin('GET', '/admin/instances')).instances;

eachSetup(
  'the list of instances',
  ({ start, manyInstances }) => {
    it('shows a process to operators only, and moves with its heartbeat', { tags: 'slow' }, async () => {
      const { api } = await start();
      const listed = listedBy(api);
      await expect.poll(listed).toHaveLength(1);
      const [first] = await listed();
      expect(first).toEqual({
        id: expect.stringMatching(/^[0-9a-f]{16}$/),
        host: hostname(),
        pid: process.pid,
        roles: ROLES,
        version: VERSION,
        startedAt: expect.any(String),
        seenAt: expect.any(String),
      });
      await expect.poll(listed).toEqual([{ ...first, seenAt: expect.toSatisfy((time) => time > first.seenAt) }]);
      expectProblem(await api.get('/admin/instances'), 401, 'unauthenticated');
    });

    it.runIf(manyInstances)('loses one that stops, at once', async () => {
      const listed = listedBy((await start()).api);
      const other = await start({ SPILLWAY_ROLES: 'worker,catalog' });
      await expect.poll(listed).toMatchObject([{ roles: ROLES }, { roles: ['catalog', 'worker'] }]);
      await other.stop();
      expect(await listed()).toMatchObject([{ roles: ROLES }]);
    });

    it('loses one that is silent, clears its row away, and takes it back if it speaks again', async () => {
      const { database } = (await start()).app.parts;
      const beat = (id, stats = '') =>
        recordHeartbeat(database, { id, host: 'elsewhere', pid: 1, roles: ['push'], version: VERSION }, 0, stats);
      const others = async () => (await listInstances(database)).filter(({ host }) => host === 'elsewhere');
      await beat('stalled', 'first');
      await beat('stalled', 'second');
      expect(await others()).toMatchObject([{ id: 'stalled', stats: 'second' }]);

      await database.write((db) =>
        db
          .updateTable('spillway_instances')
          .set((row) => ({ seen_at: row('seen_at', '-', SILENCE_MS + 1) }))
          .where('id', '=', 'stalled')
          .execute(),
      );
      expect(await others()).toEqual([]);
      await beat('newcomer');
      const rows = await database.read((db) => db.selectFrom('spillway_instances').select('id').execute());
      expect(rows).not.toContainEqual({ id: 'stalled' });
      await beat('stalled');
      expect(await others()).toHaveLength(2);
    });
  },
  { only: EVERY_DATABASE, autostart: false, freshStores: true },
);
