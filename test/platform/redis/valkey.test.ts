// @module-tag slow
import { expect, it, onTestFinished } from 'vitest';
import { eventually, tally } from '../../support/api.ts';
import { describeUnless } from '../../support/missing.ts';
import { inCrowd } from '../../support/race.ts';
import { describeMissing, findProgram } from '../../support/servers/programs.ts';
import { startRedis, valkeyProgram } from '../../support/servers/redis.ts';
import { describeWith } from '../../support/shared.ts';
import { deployOn, openSale } from './support.ts';

const missing = findProgram(valkeyProgram) ? undefined : describeMissing(valkeyProgram);

describeUnless(missing, 'Valkey', () => describeWith(['postgres'], 'as the gate', suite));

function suite() {
  it('sells 50 units to 50 of 500 buyers, and sells through the gate again after a restart', async () => {
    const valkey = await startRedis([], valkeyProgram);
    onTestFinished(valkey.stop);
    const { api, engine } = await (await deployOn(valkey.url)).start();
    const sale = await api.createSale({ stock: 50 });
    await eventually(async () => expect(await engine.gate?.position(sale.id)).toMatchObject({ ready: true }));
    const crowd = Array.from({ length: 500 }, () => api.buyer());
    expect(tally(await inCrowd(crowd, (buyer) => buyer.purchase(sale)))).toEqual({ SUCCESS: 50, sold_out: 450 });
    await api.cleanAudit(sale);

    const { buyers } = await openSale(api);
    await buyers.sellsThroughGate();
    await valkey.restart();
    await buyers.sellsThroughGate();
    await buyers.expectNothingLostOrDoubled();
  });
}
