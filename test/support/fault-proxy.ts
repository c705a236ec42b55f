import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** Text to look for in a chunk that a client sends, such as `POST /seckill ` or `COMMIT`. */
type Match = string | RegExp;

interface Trap {
  steps: Match[];
  action(): void;
}

const matches = (match: Match, text: string) =>
  typeof match === 'string' ? text.includes(match) : text.search(match) >= 0;

/** A TCP proxy in front of a loopback server. `url` is `target` with the proxy's port. It does not import vitest. */
export async function openProxy(target: string, keptChars = 0) {
  const url = new URL(target);
  if (!['127.0.0.1', 'localhost'].includes(url.hostname)) throw new Error(`${url.hostname} is not loopback`);
  let port = Number(url.port);
  const sockets = new Set<Socket>();
  const dead = new WeakSet<Socket>();
  let drops: { match: Match; times: number }[] = [];
  let state: 'open' | 'frozen' | 'cut' | 'black hole' = 'open';
  let trap: Trap | undefined;
  let sent = '';
  let dropped = 0;
  let swallowed = 0;
  let abandoned = 0;

  function claimsDrop(text: string) {
    const drop = drops.find(({ match, times }) => times > 0 && matches(match, text));
    if (drop) drop.times--;
    return drop !== undefined;
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'cut') return void client.destroy();
    const upstream = connect({ host: '127.0.0.1', port, noDelay: true });
    let doomed = false;
    const progress = new WeakMap<Trap, number>();
    client.on('data', (chunk) => {
      if (dead.has(client)) return void swallowed++;
      const text = chunk.toString('latin1');
      if (keptChars > 0) sent = (sent + text).slice(-keptChars);
      const done = (trap && progress.get(trap)) ?? 0;
      const next = trap?.steps[done];
      if (trap && next !== undefined && matches(next, text)) progress.set(trap, done + 1);
      doomed ||= claimsDrop(text);
      upstream.write(chunk);
    });
    client.on('close', () => dead.has(client) && abandoned++);
    upstream.on('data', (chunk) => {
      if (dead.has(upstream)) return;
      if (trap && progress.get(trap) === trap.steps.length) {
        trap.action();
        trap = undefined;
      }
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
      if (state === 'black hole') dead.add(socket);
      socket.on('error', () => dead.has(socket) || other.destroy());
      socket.on('close', () => {
        sockets.delete(socket);
        if (!dead.has(socket)) other.end();
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url.hostname = '127.0.0.1';
  url.port = String((server.address() as AddressInfo).port);
  // The faults look for text in the traffic, and MySQL would encrypt it.
  if (url.protocol === 'mysql:') url.searchParams.set('ssl-mode', 'DISABLED');

  function cut() {
    state = 'cut';
    for (const socket of sockets) socket.destroy();
  }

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
    /** Once one connection has sent each of `steps` in turn, runs `action` before the server's reply is passed on. */
    beforeReply(steps: Match[], action: () => void) {
      trap = { steps, action };
    },
    /** Connections stay open and nothing moves. What is sent meanwhile arrives after `heal`. */
    freeze() {
      state = 'frozen';
      for (const socket of sockets) socket.pause();
    },
    /** Drops every byte, and tells neither end. The connections that it meets stay dead after `heal`. */
    blackHole() {
      state = 'black hole';
      for (const socket of sockets) dead.add(socket);
    },
    /** How many chunks from clients a black hole has dropped, and how many of its connections were then closed. */
    swallowed: () => swallowed,
    abandoned: () => abandoned,
    /** Closes what a black hole has left, as the server's keep-alive would in the end. */
    closeDead() {
      for (const socket of sockets) if (dead.has(socket)) socket.destroy();
    },
    /** New connections go to another loopback port, as when a name or a virtual address moves. Open ones stay. */
    moveTo(otherPort: number) {
      port = otherPort;
    },
    /** Breaks every connection, and each new one. */
    cut,
    /** Ends every fault. */
    heal() {
      state = 'open';
      drops = [];
      trap = undefined;
      for (const socket of sockets) socket.resume();
    },
    close() {
      cut();
      server.close();
    },
  };
}

export type FaultProxy = Awaited<ReturnType<typeof openProxy>>;
