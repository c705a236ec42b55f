// @module-tag slow
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { Admin } from '@platformatic/kafka';
import { expect, it, onTestFinished } from 'vitest';
import { createRedis } from '../../../src/platform/redis/client.ts';
import { discard, guarded } from '../../../src/queue/brokers/kafka/clients.ts';
import { bodyOf } from '../../support/api.ts';
import { exec, tempFolder } from '../../support/program.ts';
import { asker } from '../../support/servers/nodes.ts';
import { startOneSentinel } from '../../support/servers/sentinel.ts';
import { freePort, startRedis } from '../../support/servers.ts';
import { describeWith } from '../../support/shared.ts';
import { deployOn, openSale } from './support.ts';

type Tls = (port: number) => string[];

const asArgs = (config: string[]) => config.flatMap((line) => `--${line}`.split(' '));

async function cluster(tls: Tls) {
  const port = await freePort();
  const own = ['cluster-enabled yes', `cluster-port ${await freePort()}`, 'cluster-announce-ip 127.0.0.1'];
  const node = await startRedis(asArgs([...tls(port), ...own, 'tls-cluster yes']));
  onTestFinished(node.stop);
  await asker()(node, 'cluster', 'addslotsrange', 0, 16_383);
  return `rediss+cluster://127.0.0.1:${port}`;
}

async function sentinel(tls: Tls) {
  const dataPort = await freePort();
  onTestFinished((await startRedis(asArgs(tls(dataPort)))).stop);
  const port = await freePort();
  const own = ['tls-replication yes', `sentinel monitor shop 127.0.0.1 ${dataPort} 1`];
  onTestFinished((await startOneSentinel([...tls(port), ...own])).stop);
  return `rediss+sentinel://127.0.0.1:${port}/shop`;
}

/** Hangs up on the server in mid-handshake, and delivers its certificate and its alert in one piece. */
async function holdingRelay(port: number) {
  const relay = createServer({ allowHalfOpen: true }, async (client) => {
    const server = connect(port, '127.0.0.1');
    client.on('error', () => {}).once('data', (hello) => server.end(hello));
    client.end(await buffer(server).catch(() => ''));
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => void relay.close());
  return relay;
}

async function selfSigned() {
  const folder = tempFolder();
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test';
  await exec('openssl', [
    ...request.split(' '),
    '-addext',
    'subjectAltName=IP:127.0.0.1',
    '-keyout',
    key,
    '-out',
    cert,
  ]);
  const files = [`tls-cert-file ${cert}`, `tls-key-file ${key}`, `tls-ca-cert-file ${cert}`, 'tls-auth-clients no'];
  return { cert, tls: (port: number) => [`tls-port ${port}`, ...files] };
}

describeWith(['redis', 'postgres'], 'TLS', () => {
  it.each(Object.entries({ cluster, sentinel }))('reaches a %s only under a trusted certificate', async (_, start) => {
    const { cert, tls } = await selfSigned();
    const deployment = await deployOn(await start(tls));

    const { buyers } = await openSale((await deployment.spawn({ NODE_EXTRA_CA_CERTS: cert })).api);
    await buyers.sellsThroughGate();
    await buyers.expectNothingLostOrDoubled();
    const distrustful = await deployment.start();
    expect(bodyOf(await distrustful.api.get('/readyz'))).toMatchObject({ redis: 'down' });
  });

  const redisAt = (url: string) => (host: string) => {
    const redis = createRedis(url.replace('HOST', host));
    redis.connect().catch(() => {});
    return () => redis.disconnect();
  };
  const clients = {
    Redis: redisAt('rediss://HOST'),
    Cluster: redisAt('rediss+cluster://HOST'),
    Sentinel: redisAt('rediss+sentinel://HOST/shop'),
    Kafka: (host: string) => {
      const admin = guarded(new Admin({ clientId: 'test', bootstrapBrokers: [host], retries: 0, tls: {} }));
      admin.listTopics().catch(() => {});
      return () => discard(admin);
    },
  };

  // No client gets past the handshake, so Redis's TLS port serves for all.
  it.each(Object.entries(clients))(
    'outlives a %s socket that fails for a certificate and again for an alert',
    async (_, open) => {
      const port = await freePort();
      onTestFinished((await startRedis(asArgs((await selfSigned()).tls(port)))).stop);
      const relay = await holdingRelay(port);
      const uncaught = [];
      const note = (error) => uncaught.push(error.code);
      process.on('uncaughtException', note);
      onTestFinished(() => void process.off('uncaughtException', note));

      onTestFinished(open(`127.0.0.1:${relay.address().port}`));
      await once(relay, 'connection');
      await once(relay.close(), 'close');
      // A whole turn of the event loop, in which the client reads what the relay has written.
      await setImmediate().then(() => setImmediate());
      expect(uncaught).toEqual([]);
    },
  );
});
