import { expect, it } from 'vitest';
import { bodyOf, expectProblem } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup('the service itself', ({ api }) => {
  it.each(['/healthz', '/readyz'])('answers %s without a key', async (path) => {
    expect((await api.get(path)).status).toBe(200);
  });

  it('describes its routes in OpenAPI 3.1', async () => {
    const { openapi, paths } = bodyOf(await api.get('/openapi.json'));
    const routes = Object.keys(paths).flatMap((path) =>
      Object.keys(paths[path]).map((method) => `${method} ${path.replaceAll(/\{\w+\}/g, '{}')}`),
    );

    expect(openapi).toMatch(/^3\.1\./);
    expect(routes).toEqual(
      expect.arrayContaining([
        'get /seckill/sales',
        'get /seckill/sales/{}',
        'post /seckill/token',
        'post /seckill',
        'get /seckill/result/poll',
        'get /seckill/orders',
        'get /admin/sales',
        'get /admin/sales/{}',
        'put /admin/sales/{}',
        'get /admin/sales/{}/orders',
        'get /admin/sales/{}/audit',
        'get /admin/orders/{}',
        'get /admin/settings',
        'patch /admin/settings',
        'get /healthz',
        'get /readyz',
      ]),
    );
    expect(Object.keys(paths['/seckill'].post.responses)).toEqual(expect.arrayContaining(['200', '202']));
  });

  it('answers an unknown route with a problem', async () => {
    expectProblem(await api.get('/nowhere'), 404, 'not_found');
  });

  it('answers a URL that cannot be decoded with a problem', async () => {
    expectProblem(await api.get('/seckill/sales/%E0%A4%A'), 400, 'invalid_request');
  });
});
