import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, it, vi } from 'vitest';
import { expectProblem } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup(
  'an instance',
  ({ start }) => {
    it('closes, as it stops, a connection that never sent anything', async () => {
      const { app, url, stop } = await start();
      const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
      // For Bun, the kernel holds a silent connection back for a second.
      await once(app.http.server, 'connection');
      // The clock stands still, so the time limit for stalled clients cannot be what closes the connection.
      vi.spyOn(performance, 'now').mockReturnValue(performance.now());
      await Promise.all([stop(), new Promise((resolve) => socket.resume().on('close', resolve))]);
      expect(socket.destroyed).toBe(true);
    });

    it.for(['Infinity', '1e999', '-1e999', 'NaN'])('refuses a limit of %s', async (limit) => {
      const { api } = await start();
      expectProblem(await api.admin('GET', `/admin/sales?limit=${limit}`), 400, 'invalid_request', { field: 'limit' });
    });
  },
  { only: ['embedded'], autostart: false },
);
