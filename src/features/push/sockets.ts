import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { type ServerOptions, WebSocketServer } from 'ws';
import type { Connections } from '../../http/connections.ts';
import { FILE_SHARES } from '../../http/open-files.ts';
import { type ProblemCode, problemOf } from '../../http/problems.ts';
import type { Shedder } from '../../http/shedding.ts';
import { LIMITS } from '../../sale/limits.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import { SERVICE_RESTART, Session, type SessionParts } from './session.ts';

/** Shorter than the minute after which most proxies close a quiet connection. */
const HEARTBEAT_MS = 25_000;
/** Sockets are pinged a share at a time, so that fifty thousand are not all pinged in one turn. */
const SHARES = 50;

export interface SocketParts extends SessionParts {
  settings: LiveSettings;
  shedder: Shedder;
  connections: Connections;
}

/** Accepts WebSockets. It takes them from the bare server, so that no request is kept alive behind each one. */
export function servePush(http: FastifyInstance, parts: SocketParts): void {
  const { settings, shedder, blocking, connections } = parts;
  const options = { noServer: true, clientTracking: false, maxPayload: LIMITS.buyerBodyBytes, closeTimeout: 1_000 };
  const server = new WebSocketServer(options as ServerOptions);
  const shares = Array.from({ length: SHARES }, () => new Set<Session>());
  let [open, accepted, beats, closing] = [0, 0, 0, false];

  http.server.on('upgrade', (request: IncomingMessage, connection: Socket, head: Buffer) => {
    if (blocking.blocksAddressOf(request)) return refuse(connection, 'blocked');
    const full = open >= settings.current.maxSockets || connections.fileShare > FILE_SHARES.sockets;
    if (closing || full || shedder.overloaded) return refuse(connection, 'busy');
    server.handleUpgrade(request, connection, head, (socket) => {
      const session = new Session(socket, parts);
      const share = shares[accepted++ % SHARES]?.add(session);
      connections.noteUpgrade(connection);
      open++;
      socket.on('close', () => {
        share?.delete(session);
        open--;
      });
    });
  });

  const beating = setInterval(() => {
    for (const session of shares[beats++ % SHARES] ?? []) session.heartbeat();
  }, HEARTBEAT_MS / SHARES).unref();
  http.addHook('preClose', async () => {
    closing = true;
    clearInterval(beating);
    for (const share of shares) for (const session of share) session.close(SERVICE_RESTART);
  });
}

function refuse(connection: Socket, code: ProblemCode): void {
  const problem = problemOf(code);
  const body = JSON.stringify(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${problem.title}`,
    'Connection: close',
    'Content-Type: application/problem+json',
    `Content-Length: ${Buffer.byteLength(body)}`,
    ...(code === 'busy' ? ['Retry-After: 1'] : []),
  ];
  connection.on('error', () => {}).end(`${head.join('\r\n')}\r\n\r\n${body}`, () => connection.destroy());
}
