import { Readable } from 'node:stream';
import { Agent } from 'undici';
import { expect, it, onTestFinished } from 'vitest';
import { newSecret, send } from '../../../src/features/webhooks/post.ts';
import { retryDelayMs } from '../../../src/features/webhooks/retries.ts';
import { type Respond, startReceiver } from '../../support/receiver.ts';

async function attempt(respond: Respond, timeoutMs = 100_000) {
  const receiver = await startReceiver(respond);
  receiver.secret = newSecret();
  const agent = new Agent();
  onTestFinished(() => agent.destroy());
  const webhook = { url: receiver.url, secret: receiver.secret, old_secret: '', old_secret_until: 0 };
  const error = await send(agent, webhook, { event_id: 'evt_1', traceparent: '', body: '{}' }, Date.now(), timeoutMs);
  return { error, paths: receiver.attempts.map(({ path }) => path) };
}

it('follows no redirect', async () => {
  const outcome = await attempt((_, response) => void response.writeHead(307, { location: '/other' }).end());
  expect(outcome).toEqual({ error: 'HTTP 307', paths: ['/hook'] });
});

it('gives up on an endpoint that does not answer, or hangs up', async () => {
  expect((await attempt(() => undefined, 100)).error).toBe('timeout');
  expect((await attempt((_, response) => void response.destroy())).error).toBe('UND_ERR_SOCKET');
});

it('reads only the start of a long answer', async () => {
  let chunks = 0;
  function* body() {
    while (++chunks < 4_000) yield Buffer.alloc(65_536);
  }
  expect((await attempt((_, response) => void Readable.from(body()).pipe(response))).error).toBeUndefined();
  expect(chunks).toBeLessThan(1_000);
});

it('retries soon at first, with jitter, and for about three days', () => {
  expect([retryDelayMs(1, 0), retryDelayMs(1, 1)]).toEqual([800, 1_200]);
  const delays = Array.from({ length: 100 }, (_, n) => retryDelayMs(n + 1, 0.5) ?? 0);
  expect(delays.reduce((sum, delay) => sum + delay) / 86_400_000).toBeCloseTo(3, 1);
});
