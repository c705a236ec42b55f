import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished } from 'vitest';
import { type Api, bodyOf, eventually, type Json, uniqueId } from './api.ts';

export interface Received {
  id: string;
  path: string;
  headers: Record<string, string>;
  raw: string;
  body: Json;
}

/** Gives the status to answer with, or nothing to leave `response` open. */
export type Respond = (received: Received, response: ServerResponse) => number | undefined;

export function verifies(secret: string, { raw, headers }: Received) {
  try {
    new Webhook(secret).verify(raw, headers);
    return true;
  } catch {
    return false;
  }
}

/**
 * A shop's endpoint on loopback, which ends with the test. It answers 401 to what its secret does not verify.
 *
 *     const receiver = await startReceiver();
 *     await receiver.register(api);
 *     const [event] = await receiver.waitFor(1);
 */
export async function startReceiver(respond: Respond = () => 204) {
  const server = createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const raw = Buffer.concat(chunks).toString();
      const headers = request.headers as Record<string, string>;
      const received = {
        id: headers['webhook-id'] ?? '',
        path: request.url ?? '',
        headers,
        raw,
        body: JSON.parse(raw),
      };
      receiver.attempts.push(received);
      const status = verifies(receiver.secret, received) ? receiver.respond(received, response) : 401;
      if (status === undefined) return;
      if (status < 300) receiver.accepted.push(received);
      response.writeHead(status).end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });

  const id = uniqueId('hook');
  const receiver = {
    id,
    /** Of the webhook in the admin API. */
    path: `/admin/webhooks/${id}`,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`,
    secret: '',
    respond,
    attempts: [] as Received[],
    /** The attempts that verified and got a 2xx, repeats among them. */
    accepted: [] as Received[],
    /** Puts its webhook. A suite whose tests share an instance should delete the webhooks after each. */
    async register(api: Api, fields: Json = {}) {
      const webhook = bodyOf(await api.admin('PUT', `/admin/webhooks/${id}`, { url: receiver.url, ...fields }));
      receiver.secret = webhook.secret;
      return webhook;
    },
    /** Waits until this many different events have been accepted, and returns them. */
    waitFor: (count: number, timeoutMs?: number): Promise<Received[]> =>
      eventually(() => {
        const events = new Map(receiver.accepted.map((each) => [each.id, each]));
        expect(events.size).toBe(count);
        return [...events.values()];
      }, timeoutMs),
  };
  return receiver;
}

export async function deleteWebhooks(api: Api) {
  for (const { id } of bodyOf(await api.admin('GET', '/admin/webhooks')).webhooks) {
    bodyOf(await api.admin('DELETE', `/admin/webhooks/${id}`), 204);
  }
}
