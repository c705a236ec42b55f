import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { type ClientOptions, WebSocket } from 'ws';
import type { Json, Sale } from './api.ts';

/** A socket that has not logged in. It ends with the test. */
export async function openSocket(url: string, options?: ClientOptions) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws/seckill/result`, options);
  const messages: Json[] = [];
  socket.on('message', (data) => messages.push(JSON.parse(String(data))));
  socket.on('error', () => {});
  const closed = new Promise<number>((resolve) => socket.on('close', resolve));
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  return { socket, messages, closed, results: () => messages.filter(({ type }) => type === 'result') };
}

/** Resolves once the login has been answered, either way. */
export async function logIn(url: string, jwt: string, sale: Pick<Sale, 'id'>, options?: ClientOptions) {
  const opened = await openSocket(url, options);
  opened.socket.send(JSON.stringify({ jwt, saleId: sale.id }));
  await Promise.race([once(opened.socket, 'message'), opened.closed]);
  return opened;
}
