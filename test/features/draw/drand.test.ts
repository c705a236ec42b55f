// @module-tag slow
// `npm run test:drand` runs this. It waits out the real minute between a head and its round.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { bodyOf, eventually, secondsFromNow } from '../../support/api.ts';
import { startEngine } from '../../support/engine.ts';
import { launch, tempFolder } from '../../support/program.ts';
import { startDrand } from '../../support/servers/drand.ts';
import { inLine } from '../line/calls.ts';

it('holds a whole draw with a round of a real drand node', async () => {
  const drand = await startDrand();
  const cwd = tempFolder();
  const { url, api, stop } = await startEngine({
    SPILLWAY_DATA_DIR: join(cwd, 'data'),
    SPILLWAY_BEACON_URL: drand.url,
    SPILLWAY_BEACON_CHAIN: drand.info,
  });
  onTestFinished(stop);
  const sale = await api.createSale({ mode: 'draw', beacon: 'drand', drawAt: secondsFromNow(15), stock: 2 });
  const places = await Promise.all(Array.from({ length: 8 }, () => inLine(api, sale).join()));
  const page = await eventually(async () => {
    const body = bodyOf(await api.get(`/seckill/sales/${sale.id}`));
    expect(body.draw).toMatchObject({ stage: 'closed', head: { places: 8 } });
    return body;
  });
  const { chain, round } = page.draw.beacon;
  const fetchRound = () => fetch(`${drand.url}/${chain.hash}/public/${round}`);
  expect((await fetchRound()).ok).toBe(false);

  await eventually(async () => expect(await api.orders(sale)).toHaveLength(2), 120_000);
  const [order] = await api.orders(sale);
  const proof = await (await fetch(`${url}/seckill/sales/${sale.id}/draw`)).text();
  expect(proof).toContain(`"roundSignature":"${(await (await fetchRound()).json()).signature}"`);
  const receipt = JSON.stringify(places.find(({ id }) => id === order.id));
  for (const [name, text] of Object.entries({ proof, receipt, page: JSON.stringify(page), chain: drand.info })) {
    writeFileSync(join(cwd, name), text);
  }
  const args = 'draw verify proof --receipt receipt --head page --chain chain --json'.split(' ');
  const { stdout } = await launch(args, { cwd, env: {} }).exited;
  expect(JSON.parse(stdout)).toMatchObject({
    ok: true,
    winners: 2,
    beacon: { round, late: false },
    receipt: { won: order.sku },
  });
});
