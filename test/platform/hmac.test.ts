import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { SignJWT } from 'jose';
import { expect, it } from 'vitest';
import { createIdentity, Unauthenticated } from '../../src/http/identity/identity.ts';
import { Hmac } from '../../src/platform/hmac.ts';

const SEEDED = { seed: 20_270_206, numRuns: 300 };
const texts = fc
  .tuple(fc.string({ unit: 'binary' }), fc.integer({ min: 1, max: 600 }))
  .map(([text, times]) => text.repeat(times));

it("signs as Node's own HMAC does, for keys and texts of any length", () => {
  const agree = fc.property(fc.uint8Array({ maxLength: 150, size: 'max' }), fc.array(texts), (key, some) => {
    const hmac = new Hmac(Buffer.from(key));
    for (const text of some) {
      const signature = createHmac('sha256', key).update(text).digest('base64url');
      expect(hmac.sign(text)).toBe(signature);
      expect(hmac.verifies(text, signature)).toBe(true);
      for (const near of ['', signature.slice(0, -1), `${signature}\0`]) expect(hmac.verifies(text, near)).toBe(false);
    }
  });
  fc.assert(agree, SEEDED);
});

it("accepts jose's HS256 JWT, and none that differs from it by a character", async () => {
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
  expect(() => verify(critical)).toThrow(/crit/);
  for (let at = 0; at <= jwt.length; at++) {
    const [before, after] = [jwt.slice(0, at), jwt.slice(at)];
    const altered = ['', '.', '=', 'A', 'B'].flatMap((each) => [before + each + after, before + each + after.slice(1)]);
    for (const other of altered.filter((each) => each !== jwt))
      expect(() => verify(other), other).toThrow(Unauthenticated);
  }
});
