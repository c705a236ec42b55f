import { expect, it, onTestFinished } from 'vitest';
import { allowedOf, createAgent, isForbidden } from '../../../src/features/webhooks/destinations.ts';
import { newSecret, send } from '../../../src/features/webhooks/post.ts';
import { RangeSet } from '../../../src/platform/addresses.ts';
import { startReceiver } from '../../support/receiver.ts';

it('forbids link-local and metadata addresses, however they are written', () => {
  const forbidden = ['169.254.1.2', '0xa9fe0102', '2851995906', '169.254.258', '[::ffff:169.254.1.2]'];
  forbidden.push('[fe80::1]', '[FEBF::1]', '[64:ff9b::169.254.1.2]', '[fd00:ec2::1]', '100.100.100.200');
  const allowed = ['127.0.0.1', '10.0.0.1', '169.255.0.1', '[::1]', '[fd12::1]', 'shop.example'];
  expect([...forbidden, ...allowed].filter((host) => isForbidden(new URL(`http://${host}`).hostname))).toEqual(
    forbidden,
  );
});

it("keeps only the allowed ones of a name's addresses", () => {
  const [local, scoped, usual] = ['169.254.1.2', 'fe80::1%eth0', '192.0.2.1'].map((address) => ({ address }));
  expect(allowedOf([local, usual, scoped])).toEqual([usual]);
  expect(() => allowedOf([local, scoped])).toThrow('link-local');
});

// Loopback stands in for the forbidden ranges, so that even a broken check reaches only this test's receiver.
it('connects to no forbidden address, whether the URL has it or a name leads to it', async () => {
  const receiver = await startReceiver();
  receiver.secret = newSecret();
  const attempt = (agent, host) => {
    onTestFinished(() => agent.destroy());
    const url = receiver.url.replace('127.0.0.1', host);
    const webhook = { url, secret: receiver.secret, old_secret: '', old_secret_until: 0 };
    return send(agent, webhook, { event_id: 'evt_1', traceparent: '', body: '{}' }, Date.now());
  };
  const loopback = new RangeSet(['127.0.0.0/8', '::1']);
  for (const host of ['127.0.0.1', 'localhost'])
    expect(await attempt(createAgent(loopback), host)).toBe('FORBIDDEN_ADDRESS');
  expect(receiver.attempts).toEqual([]);
  expect(await attempt(createAgent(), 'localhost')).toBeUndefined();
});
