// @module-tag slow
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { Admin, Consumer, producerSendsChannel } from '@platformatic/kafka';
import { expect, it, onTestFinished } from 'vitest';
import { createLog } from '../../../src/platform/telemetry/log.ts';
import { durableTopic } from '../../../src/queue/brokers/kafka/clients.ts';
import { openKafka } from '../../../src/queue/brokers/kafka/kafka.ts';
import { type Json, uniqueId } from '../../support/api.ts';
import { type KafkaServer, startKafka } from '../../support/servers/kafka.ts';
import { latch, patiently } from './conformance/support.ts';
import { describeQueue } from './conformance.ts';

async function open(url: string, deploymentId = uniqueId('test')) {
  const broker = await openKafka({ url, deploymentId, log: createLog('silent') });
  onTestFinished(() => broker.close());
  return {
    send: (value: string, shard = 0) => broker.send('orders', { shard, key: 'sale', value }),
    consume(handle: (value: string) => unknown = () => {}) {
      const seen: string[] = [];
      const { stop } = broker.consume(async (value) => {
        seen.push(value);
        await handle(value);
      });
      onTestFinished(stop);
      return { seen, stop };
    },
  };
}

function clientOf<Client extends Admin | Consumer>(
  Kind: new (options: Json) => Client,
  server: KafkaServer,
  more = {},
) {
  const client = new Kind({ clientId: 'test', bootstrapBrokers: [`127.0.0.1:${server.port}`], ...more });
  onTestFinished(() => client.close());
  return client;
}

describeQueue('Kafka', startKafka, (server) => {
  const ownTopics = () => {
    const prefix = `${uniqueId('test')}.`;
    return { prefix, topic: `${prefix}orders`, url: `${server().url}?prefix=${prefix}&partitions=2` };
  };

  it('creates its three topics with 16 partitions, and waits for every replica', async () => {
    const acks: number[] = [];
    const onSend = ({ options }: Json) => acks.push(options.acks);
    subscribe(producerSendsChannel.start.name, onSend);
    onTestFinished(() => void unsubscribe(producerSendsChannel.start.name, onSend));
    await (await open(server().url)).send('{}');
    expect(new Set(acks)).toEqual(new Set([-1]));
    const names = ['spillway-orders', 'spillway-results', 'spillway-stock-returns'];
    const { topics } = await clientOf(Admin, server()).metadata({ topics: names });
    expect(names.map((name) => topics.get(name)?.partitionsCount)).toEqual([16, 16, 16]);
  });

  it('asks for a majority of the replicas on the topics that it creates', async () => {
    const { url, topic } = ownTopics();
    await (await open(url)).send('{}');
    const resource = { resourceType: 2, resourceName: topic, configurationKeys: ['min.insync.replicas'] };
    const [{ configs }] = await clientOf(Admin, server()).describeConfigs({ resources: [resource] });
    // Source 1 is the topic itself, rather than the cluster's default.
    expect(configs).toMatchObject([{ value: '1', configSource: 1 }]);
    expect([1, 2, 3, 5].map((replicas) => durableTopic(replicas)[0].value)).toEqual(['1', '2', '2', '3']);
  });

  it('commits an offset only past records that are all done, and goes on from it', async () => {
    const { url, prefix, topic } = ownTopics();
    const broker = await open(url, 'shop1');
    for (const value of ['done', 'rejected', 'also done']) await broker.send(value);
    const first = broker.consume((value) => value === 'rejected' && Promise.reject(new Error('not now')));
    await patiently(() => expect(first.seen).toContain('also done'));
    await first.stop();
    const group = clientOf(Consumer, server(), { groupId: `${prefix}workers-shop1` });
    expect((await group.listCommittedOffsets({ topics: [{ topic, partitions: [0] }] })).get(topic)).toEqual([1n]);
    const second = broker.consume();
    await patiently(() => expect(second.seen).toEqual(['rejected', 'also done']));
  });

  it('bounds the records in hand for each partition, so that a full one stalls no other', async () => {
    const broker = await open(ownTopics().url);
    for (let count = 0; count < 20; count++) await broker.send('x'.repeat(100_000));
    await broker.send('y'.repeat(899_000));
    const held = latch();
    const { seen } = broker.consume((value) => value.length > 10 && held.opened);
    onTestFinished(held.open);
    const large = () => seen.filter((value) => value.length > 10).length;
    await patiently(() => expect(large()).toBeGreaterThanOrEqual(4));
    for (const value of 'abcde') {
      await broker.send(value, 15);
      await patiently(() => expect(seen).toContain(value));
    }
    expect(large()).toBeLessThan(7);
    held.open();
    await patiently(() => expect(large()).toBe(21));
  });

  it('goes on when its topic is deleted under it', async () => {
    const { url, topic } = ownTopics();
    const broker = await open(url);
    const { seen } = broker.consume();
    for (const value of 'abc') await broker.send(value);
    await patiently(() => expect(seen).toHaveLength(3));
    await clientOf(Admin, server()).deleteTopics({ topics: [topic] });
    await patiently(async () => {
      await broker.send('after');
      expect(seen).toContain('after');
    });
  });

  const secureUrls = () => {
    const { mutual, login, user, password, cert, key } = server().secure;
    const tls = `?prefix=secure-&partitions=1&tls=true&tls-ca=${cert}`;
    return {
      mutual: `kafka://127.0.0.1:${mutual}${tls}&tls-cert=${cert}&tls-key=${key}`,
      login: `kafka://${user}:${encodeURIComponent(password)}@127.0.0.1:${login}${tls}`,
    };
  };

  it.each([
    ['a client certificate', ({ mutual }) => mutual],
    ['SCRAM-SHA-512', ({ login }) => login],
    ['SCRAM-SHA-256', ({ login }) => `${login}&sasl=scram-sha-256`],
    ['PLAIN', ({ login }) => `${login}&sasl=plain`],
  ])('sends and consumes over TLS with %s', async (name, urlOf) => {
    const broker = await open(urlOf(secureUrls()));
    await broker.send(name);
    const { seen } = broker.consume();
    await patiently(() => expect(seen).toContain(name));
  });

  it.each([
    ['a wrong password', ({ login }) => login.replace('w0rd', 'w0rm'), /SASL authentication failed/],
    ['an unknown authority', ({ login }) => login.replace(/&tls-ca=.*/, ''), /self-signed certificate/],
    ['a certificate for another host', ({ login }) => login.replace('127.0.0.1', 'localhost'), /does not match/],
    ['no client certificate', ({ mutual }) => mutual.replace(/&tls-cert=.*/, ''), /Kafka: .*Connection/],
  ])('fails with %s, and shows no password', async (_name, urlOf, cause) => {
    const sending = (await open(urlOf(secureUrls()))).send('refused');
    await expect(sending).rejects.toThrow(cause);
    await expect(sending).rejects.not.toThrow(/w0r/);
    expect(await server().read('orders', 'secure-')).not.toContain('refused');
  });
});
