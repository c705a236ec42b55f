// @module-tag slow
// What deploy/nginx.conf lets through, and what it answers by itself.
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ROLES } from '../../src/platform/roles.ts';
import { roomSale } from '../features/room/calls.ts';
import { figureOf, scrape } from '../platform/telemetry/scrape.ts';
import { apiAt, bodyOf, expectProblem, mintJwt } from '../support/api.ts';
import { configure, times } from '../support/crowds.ts';
import { startEngine } from '../support/engine.ts';
import { tempFolder } from '../support/program.ts';
import { nginxProgram, startNginx } from '../support/servers/nginx.ts';
import { findProgram } from '../support/servers/programs.ts';

describe.runIf(findProgram(nginxProgram) || process.env.CI === 'true')('nginx', () => {
  it("lets a waiting crowd's polls reach the engine about once a second", async () => {
    const engine = await startEngine({ SPILLWAY_DATA_DIR: tempFolder() });
    onTestFinished(engine.stop);
    const nginx = await startNginx(Object.fromEntries(ROLES.map((role) => [role, [engine.url]])));
    onTestFinished(nginx.stop);
    const front = apiAt(nginx.url);
    const origin = 'https://shop.example';
    await configure(engine.api, { corsOrigins: [origin] });
    const path = `/seckill/sales/${(await roomSale(engine.api, 60)).id}/room`;
    expectProblem(await front.get(path.replace(/\/room$/, '%2Froom')), 404, 'unknown_sale');

    const startedAt = performance.now();
    const seen = new Set();
    let polls = 0;
    await times(20, async () => {
      for (; seen.size < 3 || polls < 300; polls++) {
        seen.add(bodyOf(await front.get(path)).serverTime);
        await setTimeout(50);
      }
    });
    const seconds = (performance.now() - startedAt) / 1_000;
    const series =
      'spillway_http_request_duration_seconds_count{method="GET",route="/seckill/sales/:id/room",outcome="ok"}';
    expect(figureOf(await scrape(engine.api), series)).toBeLessThanOrEqual(seconds + 1);
    expect((await front.call('GET', path, { headers: { origin } })).headers['access-control-allow-origin']).toBe(
      origin,
    );
    expect((await front.get(path)).headers['access-control-allow-origin']).toBeUndefined();
  });

  it('serves a long JWT, and refuses in a form that a page of another origin can read', async () => {
    const engine = await startEngine({ SPILLWAY_DATA_DIR: tempFolder() });
    onTestFinished(engine.stop);
    const nginx = await startNginx(Object.fromEntries(ROLES.map((role) => [role, [engine.url]])));
    onTestFinished(nginx.stop);
    const front = apiAt(nginx.url);
    const { id: saleId } = await engine.api.createSale();
    const origin = 'https://shop.example';
    const ask = (bearer, body = { saleId }) =>
      front.call('POST', '/seckill/token', { bearer, body, headers: { origin } });

    bodyOf(await ask(mintJwt('ann', { groups: 'x'.repeat(7_000) })));
    const refusals = [await ask('x'.repeat(40_000)), await ask('x', { saleId: 'x'.repeat(20_000) })];
    await engine.stop();
    refusals.push(await ask('x'));
    expectProblem(refusals[0], 431, 'invalid_request');
    expectProblem(refusals[1], 413, 'invalid_request');
    expectProblem(refusals[2], 503, 'busy');
    for (const { headers } of refusals) expect(headers['access-control-allow-origin']).toBe('*');
    expect(refusals[2].headers['access-control-expose-headers']).toContain('Retry-After');
    expect(await front.call('OPTIONS', '/seckill/token', { headers: { origin } })).toMatchObject({
      status: 204,
      headers: {
        'access-control-allow-origin': '*',
        'access-control-allow-headers': expect.stringContaining('authorization'),
      },
    });
  });
});
