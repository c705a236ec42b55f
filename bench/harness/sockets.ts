import { WebSocket } from 'ws';
import type { Pushed } from '../../src/api/orders.ts';

const OPENING_AT_ONCE = 100;
const LOGIN_MS = 30_000;

export interface Sockets {
  countOpen(): number;
  close(): void;
}

/** Opens a socket for each JWT and waits until all are ready. `onSuccess` is given the index of the JWT. */
export async function openSockets(
  url: string,
  saleId: string,
  jwts: string[],
  onSuccess: (index: number) => void = () => {},
): Promise<Sockets> {
  const sockets: WebSocket[] = [];
  const open = (index: number, jwt: string) =>
    new Promise<void>((resolve, reject) => {
      const socket = new WebSocket(`${url.replace('http', 'ws')}/ws/seckill/result`, { handshakeTimeout: LOGIN_MS });
      sockets.push(socket);
      socket.on('open', () => socket.send(JSON.stringify({ jwt, saleId })));
      socket.on('error', reject);
      socket.on('unexpected-response', (_request, { statusCode }) => {
        const causes = 'The engine is overloaded, or near its limit on open files (ulimit -n). Try a smaller --size.';
        reject(new Error(`Socket ${index + 1} of ${jwts.length} was refused with ${statusCode}. ${causes}`));
      });
      socket.on('close', (code, reason) => reject(new Error(`A socket was closed with ${code} ${reason}`)));
      socket.on('message', (data) => {
        const message: Pushed = JSON.parse(String(data));
        if (message.type === 'ready') resolve();
        else if (message.type === 'result' && message.status === 'SUCCESS') onSuccess(index);
      });
    });
  const waiting = jwts.entries();
  const keepOpening = async () => {
    for (const [index, jwt] of waiting) await open(index, jwt);
  };
  await Promise.all(Array.from({ length: OPENING_AT_ONCE }, keepOpening));
  return {
    countOpen: () => sockets.filter(({ readyState }) => readyState === WebSocket.OPEN).length,
    close() {
      for (const socket of sockets) socket.terminate();
    },
  };
}
