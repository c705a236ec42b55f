// @module-tag slow
import { expect, it } from 'vitest';
import { eventually } from '../../support/api.ts';
import { RACE_TIMEOUT_MS, raceForHundred } from '../../support/race.ts';
import { startSentinel } from '../../support/servers/sentinel.ts';
import { describeWith } from '../../support/shared.ts';
import { deployOn, listenTo, openSale, RECOVERY_MS, useServers } from './support.ts';

describeWith(['redis', 'postgres'], 'Redis Sentinel', () => {
  const group = useServers(() => startSentinel({ password: 'data:secret', sentinelPassword: 'watch+secret' }));

  it('sells 100 units to 100 of 10,000 buyers', { timeout: RACE_TIMEOUT_MS }, async () => {
    await raceForHundred(await deployOn(group.url));
  });

  it('names the fix for a wrong password, name or scheme', async () => {
    const { url, sentinels, nodes } = group;
    const { start } = await deployOn(url);
    for (const [wrong, message] of [
      [url.replace('data', 'wrong'), 'Redis refused the login'],
      [url.replace('watch', 'wrong'), 'A sentinel refused the login'],
      [url.split('?')[0], 'A sentinel refused the login'],
      [url.replace('/shop', '/other'), 'watch no primary'],
      [`redis://:watch%2Bsecret@127.0.0.1:${sentinels[0].port}`, 'Use redis+sentinel://'],
      [`redis+cluster://:data%3Asecret@127.0.0.1:${nodes[0].port}`, 'in no Cluster'],
      [`redis+sentinel://127.0.0.1:${nodes[0].port}/shop?sentinelPassword=data:secret`, 'is no sentinel'],
    ]) {
      await expect(
        start({ SPILLWAY_REDIS_URL: wrong }).then(() => 'started'),
        wrong,
      ).rejects.toThrow(message);
    }
  });

  it('loses nothing when the primary dies in mid-sale', async () => {
    const { api, engine } = await (await deployOn(group.url)).start();
    const { buyers } = await openSale(api);
    const expectHeard = listenTo(engine.notices);
    await buyers.sellsThroughGate();
    await expectHeard('before');

    const doomed = await group.primary();
    await doomed.kill();
    await buyers.sellsThroughGate();
    await eventually(async () => expect(await group.primary()).not.toBe(doomed));
    await expectHeard('after');
    await buyers.expectNothingLostOrDoubled();
  });

  it('starts while the sentinels are away, and finds the primary through the one that returns', async () => {
    await Promise.all(group.sentinels.map((sentinel) => sentinel.kill()));
    const { api, engine } = await (await deployOn(group.url)).start();
    expect(engine.gate?.reachable).toBe(false);
    const { buyers } = await openSale(api);
    await buyers.sells();
    await group.sentinels[2].restart();
    await buyers.sellsThroughGate();
    await buyers.expectNothingLostOrDoubled();
  });
});

describeWith(['redis', 'postgres'], 'a planned Sentinel failover', () => {
  const group = useServers(startSentinel);

  it('loses nothing, though the old primary goes on taking writes', async () => {
    const { api } = await (await deployOn(group.url)).start();
    const { buyers } = await openSale(api);
    await buyers.sellsThroughGate();
    const old = await group.primary();
    const next = group.nodes.find((node) => node !== old) as typeof old;

    await group.failOver();
    await eventually(async () => {
      expect(await group.ask(next, 'client', 'list')).toContain('cmd=xreadgroup');
      expect(await group.ask(old, 'client', 'list')).not.toContain('cmd=xreadgroup');
    }, RECOVERY_MS);
    await buyers.sellsThroughGate();
    await buyers.expectNothingLostOrDoubled();
  });
});
