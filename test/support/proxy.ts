import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** Text to look for in a chunk that a client sends, such as `POST /seckill ` or `COMMIT`. */
type Match = string | RegExp;

const KEPT_CHARS = 1_000_000;

/**
 * A TCP proxy in front of a loopback server, which ends with the test. `url` is `target` with the proxy's port.
 *
 *     const proxy = await startProxy(env.SPILLWAY_REDIS_URL);
 *     proxy.dropReplies(/evalsha/i);
 */
export async function startProxy(target: string) {
  const url = new URL(target);
  if (!['127.0.0.1', 'localhost'].includes(url.hostname)) throw new Error(`${url.hostname} is not loopback`);
  const port = Number(url.port);
  const sockets = new Set<Socket>();
  let drops: { match: Match; times: number }[] = [];
  let state: 'open' | 'frozen' | 'cut' = 'open';
  let sent = '';
  let dropped = 0;

  function claimsDrop(text: string) {
    const drop = drops.find(
      ({ match, times }) => times > 0 && (typeof match === 'string' ? text.includes(match) : text.search(match) >= 0),
    );
    if (drop) drop.times--;
    return drop !== undefined;
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'cut') return void client.destroy();
    const upstream = connect({ host: '127.0.0.1', port, noDelay: true });
    let doomed = false;
    client.on('data', (chunk) => {
      const text = chunk.toString('latin1');
      sent = (sent + text).slice(-KEPT_CHARS);
      doomed ||= claimsDrop(text);
      upstream.write(chunk);
    });
    upstream.on('data', (chunk) => {
      if (!doomed) return void client.write(chunk);
      dropped++;
      client.destroy();
      upstream.destroy();
    });
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      sockets.add(socket);
      if (state === 'frozen') socket.pause();
      socket.on('error', () => other.destroy());
      socket.on('close', () => {
        sockets.delete(socket);
        other.end();
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.hostname = '127.0.0.1';
  url.port = String((server.address() as AddressInfo).port);

  function cut() {
    state = 'cut';
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    cut();
    server.close();
  });

  return {
    url: url.href.replace(/\/$/, ''),
    /** The latest of what clients sent, a character for each byte. */
    sent: () => sent,
    /** How many replies were dropped, so that a test can tell that its fault happened. */
    dropped: () => dropped,
    /** The next `times` matching requests reach the server, and the connection breaks in place of the reply. */
    dropReplies(match: Match = '', times = 1) {
      drops.push({ match, times });
    },
    /** Connections stay open and nothing moves. What is sent meanwhile arrives after `heal`. */
    freeze() {
      state = 'frozen';
      for (const socket of sockets) socket.pause();
    },
    /** Breaks every connection, and each new one. */
    cut,
    /** Ends every fault. */
    heal() {
      state = 'open';
      drops = [];
      for (const socket of sockets) socket.resume();
    },
  };
}

export type FaultProxy = Awaited<ReturnType<typeof startProxy>>;
