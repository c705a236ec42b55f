import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { CompactSign, exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Unauthenticated } from '../../src/http/identity/claims.ts';
import { createIdentity, type Identity, type IdentityConfig } from '../../src/http/identity/identity.ts';
import { BusyError } from '../../src/platform/errors.ts';

// Years from the machine's clock, so that a check against the wrong clock fails.
const NOW_S = 1_000_000_000;
const SECRET = 's'.repeat(64);
const EXPECTED = { issuer: 'shop', audience: 'spillway' };
const CLAIMS = { sub: 'alice', exp: NOW_S + 60, iss: 'shop', aud: 'spillway' };

function signer(alg: string, key: Parameters<CompactSign['sign']>[0], kid?: string) {
  // Claims that are given as text are signed as they are, for numbers that JavaScript cannot hold.
  return (claims: object | string = {}, header = {}) =>
    new CompactSign(Buffer.from(typeof claims === 'string' ? claims : JSON.stringify({ ...CLAIMS, ...claims })))
      .setProtectedHeader({ alg, kid, ...header })
      .sign(key);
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
  vi.useFakeTimers({ toFake: ['performance'] });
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
    [{ exp: (NOW_S + 60) * 1000 }, /milliseconds/],
    [{ nbf: NOW_S + 61 }, /nbf/],
    [{ nbf: 'soon' }, /nbf/],
    [{ sub: undefined }, /sub/],
    [{ sub: 4.2 }, /sub/],
    [{ sub: 1e30 }, /sub/],
    [{ sub: true }, /sub/],
    [{ typ: 'refresh+jwt' }, /not a login/],
    [{ token_type: 'refresh' }, /not a login/],
    [{ type: 'resetPassword' }, /not a login/],
    [{ sub: '' }, /sub/],
    [{ sub: 'a\u0000b' }, /sub/],
    [{ sub: '\ud800' }, /sub/],
    [{ sub: 'é'.repeat(128) }, /sub/],
    [{ iss: 'other' }, /iss/],
    [{ aud: 'other' }, /aud/],
    [{ aud: ['other'], azp: 'spillway' }, /aud/],
  ])('%o is refused', async (claims, cause) => expectRefusal(identity(), await sign(claims), cause));

  test("the issuer's clock may be a minute ahead", async () => {
    for (const ahead of [0.3, 60])
      expect((await identity().verify(await sign({ nbf: NOW_S + ahead }))).id).toBe('alice');
  });

  test("the header's typ must be that of a login", async () => {
    const same = identity();
    for (const typ of ['JWT', 'jwt', 'at+jwt', 'application/at+JWT'])
      expect((await same.verify(await sign({ typ: 'Bearer', type: 'customer' }, { typ }))).id).toBe('alice');
    for (const typ of ['refresh+jwt', 'logout+jwt', 7]) await expectRefusal(same, await sign({}, { typ }), /typ/);
  });

  test('a whole number is its exact digits', async () => {
    const same = identity();
    for (const digits of ['0', '42', '9007199254740992', '9007199254740993', '18446744073709551615']) {
      const rest = JSON.stringify({ ...CLAIMS, sub: undefined, note: '"sub": 1\\', inner: { sub: 2 } }).slice(1);
      expect((await same.verify(await sign(`{ "sub" : ${digits},${rest}`))).id).toBe(digits);
    }
  });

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

test.each(['HS384', 'HS512'])('%s is checked by the secret, and never by a JWKS', async (alg) => {
  const jwt = await signer(alg, Buffer.from(SECRET))();
  for (const identity of [bySecret(), byBoth()]) expect(identity.verify(jwt)).toMatchObject({ id: 'alice' });
  await expectRefusal(byJwks(), jwt, /alg/);
});

describe.each([
  ['a shared secret', () => ({ secret: SECRET, issuer: 'shop' }), signWithSecret],
  ['a JWKS', () => ({ jwksUrl, issuer: 'shop' }), ec.sign],
])('with only %s', (_name, keys, sign) => {
  test('an aud needs an audience to match', async () => {
    const identity = identityWith(keys());
    await expectRefusal(identity, await sign({ aud: 'password-reset' }), /SPILLWAY_JWT_AUDIENCE/);
    for (const aud of [undefined, null, []]) expect((await identity.verify(await sign({ aud }))).id).toBe('alice');
  });

  test('the issuer and the audience are required, and client_id or azp can name the audience', async () => {
    const identity = identityWith({ ...keys(), ...EXPECTED });
    await expectRefusal(identity, await sign({ iss: undefined }), /iss/);
    await expectRefusal(identity, await sign({ aud: undefined }), /aud/);
    for (const name of ['client_id', 'azp']) {
      expect((await identity.verify(await sign({ aud: undefined, [name]: 'spillway' }))).id).toBe('alice');
      await expectRefusal(identity, await sign({ aud: undefined, [name]: 'other' }), /aud/);
    }
  });

  test('the id can be in another claim, and sub is then no substitute', async () => {
    const identity = identityWith({ ...keys(), ...EXPECTED, buyerClaim: 'uid' });
    expect((await identity.verify(await sign({ uid: 7 }))).id).toBe('7');
    await expectRefusal(identity, await sign(), /no "uid"/);
  });
});

describe('a JWKS that is added beside the secret', () => {
  test('leaves JWTs without iss and aud working, but only those of the secret', async () => {
    const bare = { iss: undefined, aud: undefined };
    expect(byBoth().verify(await signWithSecret(bare))).toMatchObject({ id: 'alice' });
    await expectRefusal(byBoth(), await ec.sign(bare), /iss/);
    await expectRefusal(byBoth(), await ec.sign({ aud: undefined }), /aud/);
  });

  test('can have its own issuer and audience, which leaves the rules for the secret as they were', async () => {
    const identity = identityWith({ secret: SECRET, ...EXPECTED, jwksUrl, jwksIssuer: 'idp', jwksAudience: 'app' });
    const theirs = { iss: 'idp', aud: 'app' };
    for (const jwt of [await signWithSecret(), await ec.sign(theirs)])
      expect((await identity.verify(jwt)).id).toBe('alice');
    await expectRefusal(identity, await signWithSecret(theirs), /iss/);
    await expectRefusal(identity, await signWithSecret({ aud: undefined }), /aud/);
    await expectRefusal(identity, await ec.sign(), /iss/);
  });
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

  test('drops a withdrawn key after ten minutes, though nobody came meanwhile', async () => {
    const identity = byJwks();
    await identity.verify(await ec.sign());
    publish(ed);
    vi.advanceTimersByTime(600_000);
    await expectRefusal(identity, await ec.sign({ sub: 'bob' }), /no applicable key/);
  });

  test('that is down leaves known keys in use for twelve hours, and is fetched less and less often', async () => {
    const identity = byJwks();
    publish(ec);
    await identity.verify(await ec.sign());
    answer = (response) => response.writeHead(500).end();
    vi.advanceTimersByTime(600_000);
    const unknownKey = await ed.sign();
    for (let second = 0; second < 40; second++) {
      expect((await identity.verify(await ec.sign({ sub: second }))).id).toBe(String(second));
      await expect(identity.verify(unknownKey)).rejects.toBeInstanceOf(BusyError);
      vi.advanceTimersByTime(1_000);
    }
    // The first, and then after 0, 1, 3, 7, 15 and 30 seconds.
    expect(fetches).toBe(7);

    vi.advanceTimersByTime(12 * 3_600_000);
    const late = await ec.sign({ sub: 'late' });
    await expect(identity.verify(late)).rejects.toBeInstanceOf(BusyError);
    publish(ec);
    vi.advanceTimersByTime(15_000);
    expect((await identity.verify(late)).id).toBe('late');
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
    vi.advanceTimersByTime(1_000);
    expect((await identity.verify(jwt)).id).toBe('alice');
  });
});
