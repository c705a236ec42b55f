import type { IncomingMessage } from 'node:http';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Blocking } from '../../src/http/identity/blocking.ts';
import { parseRange, RangeSet } from '../../src/platform/addresses.ts';
import { expectProblem, type Json } from '../support/api.ts';
import { configure } from '../support/crowds.ts';
import { eachSetup } from '../support/setups.ts';

const blockedRanges = ['203.0.113.0/24', '2001:db8:bad::/48', '::ffff:198.51.100.7'];

/** A token call over loopback. The addresses are only text in a header. */
async function tokenCall(api, forwarded?: string) {
  const { id } = await api.createSale();
  return api.buyer().send('POST', '/seckill/token', { saleId: id }, forwarded && { 'x-forwarded-for': forwarded });
}

eachSetup(
  'block lists',
  ({ api }) => {
    it.for([undefined, '192.0.2.1', '2001:db8::1', 'nonsense'])(
      'blocks a client who claims to be %s',
      async (claim) => {
        await configure(api, { blockedRanges: ['127.0.0.0/8'] });
        expectProblem(await tokenCall(api, claim), 403, 'blocked');
        expect((await api.get('/healthz')).status).toBe(200);
      },
    );

    it('believes no forwarded address unless told to', async () => {
      await configure(api, { blockedRanges });
      expect((await tokenCall(api, '203.0.113.9')).status).toBe(200);
    });

    it('blocks a buyer byte for byte, until the block is lifted', async () => {
      const [sale, ann] = [await api.createSale(), api.buyer('ann')];
      const { token } = await ann.token(sale);
      await configure(api, { blockedBuyers: ['ann'] });
      expectProblem(await ann.buy(sale, { token }), 403, 'blocked');
      await api.buyer('Ann').order(sale);
      await configure(api);
      await ann.order(sale, { token });
    });

    it.for(['10.0.0.0/33', '10.1', '010.0.0.1', '::/129', 'shop.example', ''])(
      'refuses the range "%s"',
      async (range) => {
        const reply = await api.admin('PATCH', '/admin/settings', { blockedRanges: ['::1', range] });
        expectProblem(reply, 400, 'invalid_request', { field: 'blockedRanges[1]' });
      },
    );
  },
  { only: ['embedded'] },
);

eachSetup(
  'block lists behind trusted proxies',
  ({ api }) => {
    it.for<[string, number]>([
      ['203.0.113.9', 403],
      ['192.0.2.1, 203.0.113.9', 403],
      ['10.0.0.1, 203.0.113.9', 403],
      ['192.0.2.1, 203.0.113.9, 10.1.2.3, fd00::1', 403],
      [`${'10.0.0.1,'.repeat(25)}203.0.113.9`, 403],
      ['203.0.113.9:4711', 403],
      ['::ffff:203.0.113.9', 403],
      ['::ffff:cb00:7109', 403],
      ['198.51.100.7', 403],
      ['192.0.2.1, 2001:DB8:BAD:1::9', 403],
      ['[2001:db8:bad::9]:4711', 403],
      ['203.0.113.9, 192.0.2.1', 200],
      ['203.0.114.0', 200],
      ['2001:db8:bae::', 200],
    ])('answers %s with %i', async ([forwarded, status]) => {
      await configure(api, { blockedRanges });
      expect((await tokenCall(api, forwarded)).status).toBe(status);
    });
  },
  { only: ['embedded'], env: { SPILLWAY_TRUSTED_PROXIES: '127.0.0.1, 10.0.0.0/8, fd00::/8' } },
);

it.for<[string | undefined, boolean]>([
  ['::ffff:203.0.113.9', true],
  ['2001:db8:bad::1%eth0', true],
  [undefined, true],
  ['::ffff:192.0.2.1', false],
])('judges a connection from %s', ([remoteAddress, blocked]) => {
  const blocking = new Blocking({ blockedRanges: new RangeSet(blockedRanges) } as Json, []);
  expect(blocking.blocksAddressOf({ socket: { remoteAddress }, headers: {} } as IncomingMessage)).toBe(blocked);
});

it('reads every form of address', () => {
  fc.assert(
    fc.property(fc.oneof(fc.ipV4(), fc.ipV6()), (address) => parseRange(address) !== undefined),
    { numRuns: 2000 },
  );
});
