import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { CompactSign, exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import {
  createIdentity,
  type Identity,
  type IdentityConfig,
  Unauthenticated,
} from '../../src/http/identity/identity.ts';
import { BusyError } from '../../src/platform/errors.ts';

// Years from the machine's clock, so that a check against the wrong clock fails.
const NOW_S = 1_000_000_000;
const SECRET = 's'.repeat(64);
const EXPECTED = { issuer: 'shop', audience: 'spillway' };
const CLAIMS = { sub: 'alice', exp: NOW_S + 60, iss: 'shop', aud: 'spillway' };

function signer(alg: string, key: Parameters<CompactSign['sign']>[0], kid?: string) {
  return (claims: object = {}) =>
    new CompactSign(Buffer.from(JSON.stringify({ ...CLAIMS, ...claims }))).setProtectedHeader({ alg, kid }).sign(key);
}

async function keyPair(alg: string, kid: string) {
  const { publicKey, privateKey } = await generateKeyPair(alg);
  const jwk = { ...(await exportJWK(publicKey)), kid };
  return { jwk, pem: await exportSPKI(publicKey), sign: signer(alg, privateKey, kid) };
}

const [rsa, ec, ed] = await Promise.all([keyPair('RS256', 'rsa'), keyPair('ES256', 'ec'), keyPair('EdDSA', 'ed')]);
const signWithSecret = signer('HS256', Buffer.from(SECRET));
const publish = (...pairs: { jwk: object }[]) => {
  answer = (response) => response.end(JSON.stringify({ keys: pairs.map((pair) => pair.jwk) }));
};

let nowMs: number;
let fetches: number;
let jwksUrl: string;
let answer: (response: ServerResponse) => unknown;
const server = createServer((_request, response) => {
  fetches += 1;
  answer(response);
});

beforeEach(async () => {
  nowMs = NOW_S * 1000;
  fetches = 0;
  publish(rsa, ec, ed);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  jwksUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/jwks.json`;
  // jose ages its copy of the keys by Date.
  vi.useFakeTimers({ toFake: ['Date'] });
});

afterEach(async () => {
  vi.useRealTimers();
  server.closeAllConnections();
  await new Promise((resolve) => server.close(resolve));
});

const identityWith = (config: IdentityConfig) => createIdentity(config, () => nowMs);
const bySecret = () => identityWith({ secret: SECRET, ...EXPECTED });
const byJwks = () => identityWith({ jwksUrl, ...EXPECTED });
const byBoth = () => identityWith({ secret: SECRET, jwksUrl, ...EXPECTED });

async function expectRefusal(identity: Identity, jwt: string, cause: RegExp) {
  const outcome = (async () => identity.verify(jwt))();
  await expect(outcome).rejects.toBeInstanceOf(Unauthenticated);
  await expect(outcome).rejects.toThrow(cause);
}

describe.each([
  ['a shared secret', bySecret, signWithSecret],
  ['a JWKS', byJwks, rsa.sign],
  ['both, given HS256', byBoth, signWithSecret],
  ['both, given ES256', byBoth, ec.sign],
])('with %s', (_name, identity, sign) => {
  test('the buyer is the sub, byte for byte', async () => {
    const claims = { sub: '张伟 ', tier: 'gold', nbf: NOW_S, aud: ['other', 'spillway'] };
    expect(await identity().verify(await sign(claims))).toEqual({ id: '张伟 ', claims: { ...CLAIMS, ...claims } });
  });

  test.each<[object, RegExp]>([
    [{ exp: NOW_S }, /expired/],
    [{ exp: undefined }, /exp/],
    [{ exp: String(NOW_S + 60) }, /exp/],
    [{ nbf: NOW_S + 1 }, /nbf/],
    [{ nbf: 'soon' }, /nbf/],
    [{ sub: undefined }, /sub/],
    [{ sub: 42 }, /sub/],
    [{ sub: '' }, /sub/],
    [{ sub: 'a\u0000b' }, /sub/],
    [{ sub: '\ud800' }, /sub/],
    [{ sub: 'é'.repeat(128) }, /sub/],
    [{ iss: 'other' }, /iss/],
    [{ iss: undefined }, /iss/],
    [{ aud: 'other' }, /aud/],
    [{ aud: undefined }, /aud/],
  ])('%o is refused', async (claims, cause) => expectRefusal(identity(), await sign(claims), cause));

  test('a JWT that was accepted before still expires', async () => {
    const [same, jwt] = [identity(), await sign()];
    nowMs = CLAIMS.exp * 1000 - 1;
    expect((await same.verify(jwt)).id).toBe('alice');
    nowMs += 1;
    await expectRefusal(same, jwt, /expired/);
  });

  test("another JWT's signature is refused, even one that was accepted", async () => {
    const [same, jwt] = [identity(), await sign()];
    await same.verify(jwt);
    const [header, payload] = (await sign({ sub: 'bob' })).split('.');
    await expectRefusal(same, `${header}.${payload}.${jwt.split('.')[2]}`, /signature/);
  });

  test('alg none is refused', () => expectRefusal(identity(), new UnsecuredJWT(CLAIMS).encode(), /signature|alg/));

  test('HS512 is refused, even with the right secret', async () =>
    expectRefusal(identity(), await signer('HS512', Buffer.from(SECRET))(), /alg/));

  test('HS256 signed with the public key is refused', async () =>
    expectRefusal(identity(), await signer('HS256', Buffer.from(rsa.pem), 'rsa')(), /signature|alg/));

  test.each(['', 'abc', 'a.b.c', '..', 'bnVsbA.bnVsbA.AA', 'e30.e30.AA'])('%j is refused', (text) =>
    expectRefusal(identity(), text, /Invalid JWT/),
  );
});

test('a shared secret verifies synchronously, and needs no issuer or audience', async () => {
  const jwt = await signWithSecret({ iss: undefined, aud: undefined });
  expect(identityWith({ secret: SECRET }).verify(jwt)).toMatchObject({ id: 'alice' });
});

test('a shared secret refuses RS256', async () => expectRefusal(bySecret(), await rsa.sign(), /algorithm/));

test("accepts jose's HS256 JWT, and none that differs from it by a character", async () => {
  const secret = 'ü'.repeat(40);
  const claims = { sub: '张伟', exp: 2e9 };
  const sign = (header = {}) =>
    new SignJWT(claims)
      .setProtectedHeader({ alg: 'HS256', ...header })
      .sign(Buffer.from(secret), { crit: { ours: true } });
  const jwt = await sign();
  const { verify } = createIdentity({ secret }, () => 0);
  expect(verify(jwt)).toEqual({ id: '张伟', claims });

  const critical = await sign({ crit: ['ours'], ours: 1 });
  expect(() => verify(critical)).toThrow(/Critical extension "ours" is not supported/);
  for (let at = 0; at <= jwt.length; at++) {
    const [before, after] = [jwt.slice(0, at), jwt.slice(at)];
    const altered = ['', '.', '=', 'A', 'B'].flatMap((each) => [before + each + after, before + each + after.slice(1)]);
    for (const other of altered.filter((each) => each !== jwt))
      expect(() => verify(other), other).toThrow(Unauthenticated);
  }
});

describe('the JWKS', () => {
  test('is fetched once for RSA, EC and Ed25519 keys, and a JWT seen before is not checked again', async () => {
    const identity = byJwks();
    for (const jwt of await Promise.all([rsa.sign(), ec.sign(), ed.sign()])) {
      await expect(identity.verify(jwt)).resolves.toMatchObject({ id: 'alice' });
      expect(identity.verify(jwt)).toMatchObject({ id: 'alice' });
    }
    expect(fetches).toBe(1);
  });

  test('is fetched again for an unknown key, at most once a second, and withdrawn keys go', async () => {
    const identity = byJwks();
    publish(rsa);
    await identity.verify(await rsa.sign());
    publish(ec);
    await expectRefusal(identity, await ec.sign(), /no applicable key/);
    expect(fetches).toBe(1);

    vi.advanceTimersByTime(1_000);
    expect((await identity.verify(await ec.sign())).id).toBe('alice');
    await expectRefusal(identity, await rsa.sign({ sub: 'bob' }), /no applicable key/);
    expect(fetches).toBe(2);
  });

  test.each<[string, typeof answer]>([
    ['answers 500', (response) => response.writeHead(500).end()],
    ['is not a key set', (response) => response.end('{}')],
    ['drops the connection', (response) => response.destroy()],
    ['never answers', () => {}],
  ])('that %s means busy, until it is back', async (_name, fault) => {
    const [identity, jwt] = [byJwks(), await rsa.sign()];
    answer = fault;
    await expect(identity.verify(jwt)).rejects.toBeInstanceOf(BusyError);
    publish(rsa);
    expect((await identity.verify(jwt)).id).toBe('alice');
  });
});
