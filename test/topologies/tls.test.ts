import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { exec, tempFolder } from '../process/program.ts';
import { bodyOf } from '../support/api.ts';
import { asker } from '../support/servers/nodes.ts';
import { startOneSentinel } from '../support/servers/sentinel.ts';
import { freePort, startRedis } from '../support/servers.ts';
import { describeWith } from '../support/shared.ts';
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

describeWith(['redis', 'postgres'], 'TLS', () => {
  it.each(Object.entries({ cluster, sentinel }))('reaches a %s only under a trusted certificate', async (_, start) => {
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
    const deployment = await deployOn(await start((port) => [`tls-port ${port}`, ...files]));

    const { buyers } = await openSale((await deployment.spawn({ NODE_EXTRA_CA_CERTS: cert })).api);
    await buyers.sellsThroughGate();
    await buyers.expectNothingLostOrDoubled();
    const distrustful = await deployment.start();
    expect(bodyOf(await distrustful.api.get('/readyz'))).toMatchObject({ redis: 'down' });
  });
});
