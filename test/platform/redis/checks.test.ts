// @module-tag slow
import { once } from 'node:events';
import { createServer } from 'node:tls';
import { expect, it, onTestFinished } from 'vitest';
import { createRedis } from '../../../src/platform/redis/client.ts';
import { bodyOf } from '../../support/api.ts';
import { startEngine } from '../../support/engine.ts';
import { tempFolder } from '../../support/program.ts';
import { startOneSentinel } from '../../support/servers/sentinel.ts';
import { startRedis } from '../../support/servers.ts';
import { describeWith } from '../../support/shared.ts';

describeWith(['redis'], 'a Redis that evicts keys', () => {
  it('is refused whether or not its user may run INFO, unless the risk is accepted', async () => {
    const user = '--user blind on >pw ~* &* +@all -info'.split(' ');
    const server = await startRedis(['--maxmemory-policy', 'allkeys-lru', ...user]);
    onTestFinished(server.stop);
    for (const [login, risk] of [
      ['', 'maxmemory_policy'],
      ['blind:pw@', 'redis_unchecked'],
    ]) {
      const env = { SPILLWAY_DATA_DIR: tempFolder(), SPILLWAY_REDIS_URL: server.url.replace('//', `//${login}`) };
      await expect(startEngine(env)).rejects.toThrow(new RegExp(`maxmemory-policy.*SPILLWAY_ACCEPT_RISKS=${risk}$`));
      const { api, stop } = await startEngine({ ...env, SPILLWAY_ACCEPT_RISKS: risk });
      onTestFinished(stop);
      await expect.poll(async () => bodyOf(await api.get('/readyz')).redis).toBe('up');
      await stop();
    }
  });
});

/** A TLS server that notes the name that it is asked for, and goes no further. */
async function router() {
  const names = [];
  const SNICallback = (name, done) => {
    names.push(name);
    done(new Error('no certificate'));
  };
  const server = createServer({ SNICallback }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { names, port: server.address().port };
}

function connectTo(url, prepare = (_redis) => {}) {
  const redis = createRedis(url);
  prepare(redis);
  redis.connect().catch(() => {});
  onTestFinished(() => redis.disconnect());
}

it.each(['rediss://HOST', 'rediss+cluster://HOST', 'rediss+sentinel://HOST/shop'])(
  '%s sends its server name',
  async (url) => {
    const { names, port } = await router();
    connectTo(url.replace('HOST', `localhost:${port}`));
    await expect.poll(() => names).toContain('localhost');
  },
);

describeWith(['redis'], 'the primary that a sentinel announces', () => {
  it('is sent its own server name', async () => {
    const { names, port } = await router();
    const byName = ['sentinel resolve-hostnames yes', 'sentinel announce-hostnames yes'];
    const sentinel = await startOneSentinel([...byName, `sentinel monitor shop localhost ${port} 1`]);
    onTestFinished(sentinel.stop);
    // Only the second step is encrypted here, so that the sentinel needs no certificate.
    connectTo(`rediss+sentinel://127.0.0.1:${sentinel.port}/shop`, (redis) => {
      redis.options.sentinelTLS = undefined;
    });
    await expect.poll(() => names).toContain('localhost');
  });
});
