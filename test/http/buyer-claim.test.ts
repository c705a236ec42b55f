import { createHmac } from 'node:crypto';
import { expect, it } from 'vitest';
import { readLogin } from '../../web/shared/login.ts';
import { bodyOf, eventually, expectProblem, JWT_SECRET, SKU } from '../support/api.ts';
import { configure } from '../support/crowds.ts';
import { eachSetup } from '../support/setups.ts';
import { logIn } from '../support/sockets.ts';

/** An HS512 JWT whose `uid` is a number with exactly these digits. */
function jwtOf(uid: string, exp = 4e9) {
  const parts = ['{"alg":"HS512"}', `{"uid":${uid},"exp":${exp}}`];
  const signed = parts.map((part) => Buffer.from(part).toString('base64url')).join('.');
  return `${signed}.${createHmac('sha512', JWT_SECRET).update(signed).digest('base64url')}`;
}

// JSON.parse reads these two as one number.
const [ANN, BOB] = ['9007199254740993', '9007199254740992'];

eachSetup(
  'a buyer id in another claim',
  ({ start }) => {
    it('is the same buyer in orders, on sockets and on the block list', async () => {
      const { api, url } = await start({ SPILLWAY_JWT_BUYER_CLAIM: 'uid' });
      const { id: saleId } = await api.createSale({ stock: 5 });
      const socket = await logIn(url, jwtOf(ANN), { id: saleId });
      const post = (uid, path, body = {}) => api.call('POST', path, { bearer: jwtOf(uid), body: { saleId, ...body } });
      for (const uid of [BOB, ANN]) {
        const { token } = bodyOf(await post(uid, '/seckill/token'));
        expect((await post(uid, '/seckill', { token, sku: SKU })).body.order.buyerId).toBe(uid);
      }
      await eventually(() => expect(socket.messages).toMatchObject([{ type: 'ready' }, { order: { buyerId: ANN } }]));

      await configure(api, { blockedBuyers: [ANN] });
      expectProblem(await post(ANN, '/seckill/token'), 403, 'blocked');
      expect((await post(BOB, '/seckill/token')).status).toBe(200);
    });
  },
  { only: ['embedded'], autostart: false },
);

it('lets the pages tell buyers apart without knowing the claim', () => {
  const [ann, renewed, bob] = [jwtOf(ANN), jwtOf(ANN, 5e9), jwtOf(BOB)].map((jwt) => readLogin(jwt)?.key);
  expect(ann).toBeDefined();
  expect(renewed).toBe(ann);
  expect(bob).not.toBe(ann);
  expect(readLogin(`e30.${Buffer.from(`{"sub":${ANN}}`).toString('base64url')}.AA`)).toMatchObject({ name: ANN });
});
