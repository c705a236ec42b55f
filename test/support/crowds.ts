import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/features/settings/schemas.ts';
import { type Api, bodyOf, type Json } from './api.ts';

/** Sets these live settings, and puts every other back to its default. */
export const configure = async (api: Api, settings: Json = {}) =>
  bodyOf(
    await api.admin('PATCH', '/admin/settings', {
      ...DEFAULT_SETTINGS,
      blockedBuyers: [],
      blockedRanges: [],
      ...settings,
    }),
  );

export const times = <T>(count: number, make: (index: number) => T) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));

/** A bare connection, for what an HTTP client would not send. It is closed when the test ends. */
export async function dial(url: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  let received = '';
  socket.on('data', (chunk) => {
    received += chunk;
  });
  await once(socket, 'connect');
  return { socket, statuses: () => [...received.matchAll(/HTTP\/1\.1 (\d+)/g)].map((match) => Number(match[1])) };
}

export function rawPost(path: string, jwt: string, body: Json, headers: string[] = []) {
  const json = JSON.stringify(body);
  const usual = [`Authorization: Bearer ${jwt}`, 'Content-Type: application/json', `Content-Length: ${json.length}`];
  return [`POST ${path} HTTP/1.1`, 'Host: localhost', ...usual, ...headers, '', json].join('\r\n');
}
