import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { setImmediate as turn } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Lane } from '../../src/http/lane.ts';
import { Pace } from '../../src/http/pace.ts';
import { eventually } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

it('holds buyers back while connections keep coming, but only for a second', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const server = createServer();
  const pace = new Pace(server);
  const shares: number[] = [];
  for (const now of [...Array(31).fill(5_000), 5_999, ...Array(32).fill(6_000)]) {
    clock.mockReturnValue(now);
    server.emit('connection');
    await turn();
    shares.push(pace.perTurn);
  }
  await turn();
  const oneTurnIn16 = [...Array(15).fill(0), 32];
  expect([...shares, pace.perTurn]).toEqual([...Array(32).fill(0), ...oneTurnIn16, ...oneTurnIn16, 32]);
  server.emit('connection');
  await turn();
  expect(pace.perTurn).toBe(0);
});

it('serves buyers during a steady stream of connections that leaves none waiting', async () => {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const pace = new Pace(server);
  const lane = new Lane(() => pace.perTurn);
  let served = 0;
  server.on('connection', () => lane.run(() => served++));
  // One connection in every second turn, as when an export makes the turns long.
  for (let count = 0; count < 20; count++) {
    lane.run(() => served++);
    const socket = connect((server.address() as AddressInfo).port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    await turn();
    await turn();
  }
  expect(served).toBeGreaterThanOrEqual(30);
});

eachSetup(
  'a crowd that connects at once',
  ({ start }) => {
    it('is accepted before any of it is served', async () => {
      const { app, url } = await start();
      vi.spyOn(performance, 'now').mockReturnValue(performance.now());
      onTestFinished(() => void vi.restoreAllMocks());
      let accepted = 0;
      const acceptedAtAnswer: number[] = [];
      app.http.server.on('connection', () => accepted++);
      app.http.server.on('request', (_, response) => response.on('finish', () => acceptedAtAnswer.push(accepted)));
      for (let count = 0; count < 100; count++) {
        const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
        onTestFinished(() => void socket.destroy());
        socket.write('GET /seckill/time HTTP/1.1\r\nHost: x\r\n\r\n');
      }
      await eventually(() => expect(acceptedAtAnswer).toHaveLength(100));
      expect(acceptedAtAnswer[0]).toBe(100);
    });

    it.runIf(process.platform === 'linux')('has as long a queue as the kernel allows', { tags: 'slow' }, async () => {
      const { url } = await start();
      const listener = execFileSync('ss', ['-Hltn', `sport = :${new URL(url).port}`], { encoding: 'utf8' });
      const most = Number(readFileSync('/proc/sys/net/core/somaxconn', 'utf8'));
      expect(Number(listener.split(/\s+/)[2])).toBe(Math.min(most, 65_535));
    });
  },
  { only: ['embedded'], autostart: false },
);
