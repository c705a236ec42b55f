import { expect, it } from 'vitest';
import { bodyOf, expectProblem } from '../support/api.ts';
import { configure } from '../support/crowds.ts';
import { eachSetup } from '../support/setups.ts';

const SHOP = 'https://shop.example';
const ALLOW = 'access-control-allow-origin';

eachSetup(
  'CORS',
  ({ api }) => {
    const patch = (corsOrigins) => api.admin('PATCH', '/admin/settings', { corsOrigins });
    const from = (origin, method, path) => api.call(method, path, { headers: { origin } });
    const preflight = (origin, path) =>
      api.call('OPTIONS', path, { headers: { origin, 'access-control-request-method': 'POST' } });

    it('allows no origin by default', async () => {
      await configure(api);
      expect((await from(SHOP, 'GET', '/seckill/sales')).headers[ALLOW]).toBeUndefined();
      expectProblem(await preflight(SHOP, '/seckill'), 403, 'forbidden');
    });

    it('answers a preflight without a JWT', async () => {
      bodyOf(await patch([SHOP]));
      expect(await preflight(SHOP, '/seckill')).toMatchObject({
        status: 204,
        headers: {
          [ALLOW]: SHOP,
          vary: 'Origin',
          'access-control-max-age': '7200',
          'access-control-allow-headers': expect.stringContaining('authorization'),
        },
      });
    });

    it.each([
      ['GET', '/seckill/sales', 200],
      ['POST', '/seckill', 401],
      ['GET', '/seckill/nowhere', 404],
      ['GET', '/seckill/sales/%E0%A4%A', 400],
    ])('lets a listed origin read %s %s', async (method, path, status) => {
      bodyOf(await patch([SHOP]));
      const headers = { [ALLOW]: SHOP, 'access-control-expose-headers': 'Retry-After, Date, Preference-Applied' };
      expect(await from(SHOP, method, path)).toMatchObject({ status, headers });
    });

    it('matches origins exactly, and keeps caches from mixing the answers', async () => {
      bodyOf(await patch([SHOP]));
      for (const origin of [`${SHOP}.other.example`, 'http://shop.example', `${SHOP}:8443`, 'null', undefined]) {
        const { headers } = await from(origin, 'GET', '/seckill/sales');
        expect([headers[ALLOW], headers.vary]).toEqual([undefined, 'Origin']);
      }
    });

    it('never opens the admin API, even to "*"', async () => {
      bodyOf(await patch(['*']));
      expect((await from(SHOP, 'GET', '/seckill/sales')).headers[ALLOW]).toBe('*');
      expect((await preflight(SHOP, '/admin/sales')).headers[ALLOW]).toBeUndefined();
      expect((await api.admin('GET', '/admin/sales', undefined, { origin: SHOP })).headers[ALLOW]).toBeUndefined();
    });

    it('takes only what a browser could send', async () => {
      bodyOf(await patch(['http://localhost:5173', 'http://[::1]:8080', 'capacitor://localhost']));
      const bad = [`${SHOP}/`, `${SHOP}/a`, `${SHOP}:443`, 'shop.example', 'https://*.example', 'https://A.example'];
      for (const origin of bad) {
        const members = { field: 'corsOrigins[0]', detail: expect.stringContaining('trailing slash') };
        expectProblem(await patch([origin]), 400, 'invalid_request', members);
      }
    });
  },
  { only: ['embedded'] },
);
