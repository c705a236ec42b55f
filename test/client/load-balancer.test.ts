// What a load balancer or a firewall in front of the engine may answer.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { createAdminClient, createClient } from '../../src/client/index.ts';

const token = { token: 'held', requestId: '0'.repeat(32), expiresAt: '2030-01-01T00:00:00Z' };
const purchase = { saleId: 'drop', sku: 'lantern' };

async function front(answer: RequestListener) {
  const times: number[] = [];
  const server = createServer((request, response) => {
    times.push(performance.now());
    answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { times, client: createClient({ url, jwt: 'jwt' }), admin: createAdminClient({ url, key: 'key' }) };
}

test('buy() waits out Retry-After, and a later error page leaves the outcome unknown', async () => {
  const { client, times } = await front((_request, response) => {
    response.writeHead(times.length === 1 ? 503 : 403, { 'retry-after': '1' }).end('<h1>No</h1>');
  });
  const outcome = await client.buy({ ...purchase, token });
  expect(outcome).toMatchObject({ status: 'UNKNOWN', purchase: { token }, cause: { code: 'bad_response' } });
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1_000);
});

test('a rate limit that outlasts the deadline is a refusal at once', async () => {
  const { client, times } = await front((_request, response) => {
    response.writeHead(429, { 'retry-after': '600' }).end('{"code":"rate_limited","detail":"Too many."}');
  });
  expect(await client.buy(purchase)).toMatchObject({ status: 'REFUSED', code: 'rate_limited' });
  expect(times).toHaveLength(1);
});

test('an export that is cut short is an error, not a shorter file', async () => {
  const { admin } = await front((_request, response) => response.write('id\r\n', () => response.socket?.end()));
  await expect(admin.ordersCsv('drop').then((csv) => new Response(csv).text())).rejects.toThrow();
});
