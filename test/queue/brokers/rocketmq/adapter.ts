// What is particular to RocketMQ, tried on the adapter alone.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { pino } from 'pino';
import { SimpleConsumer } from 'rocketmq-client-nodejs';
import model from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb.js';
import { expect, it, onTestFinished } from 'vitest';
import { MAX_RECORD_BYTES } from '../../../../src/queue/brokers/broker.ts';
import { Connection } from '../../../../src/queue/brokers/rocketmq/connection.ts';
import { MAX_IN_FLIGHT } from '../../../../src/queue/brokers/rocketmq/consume.ts';
import { Reader } from '../../../../src/queue/brokers/rocketmq/reader.ts';
import { openRocketMq } from '../../../../src/queue/brokers/rocketmq/rocketmq.ts';
import { parseRocketMqUrl } from '../../../../src/queue/brokers/rocketmq/url.ts';
import { freePort } from '../../../support/servers/programs.ts';
import type { RocketMq } from '../../../support/servers/rocketmq.ts';
import { latch, patiently } from '../conformance/support.ts';

const run = promisify(execFile);
const record = (value = '{"events":[]}') => ({ shard: 0, key: 'sale', value });

async function open(url: string) {
  const lines: string[] = [];
  const broker = await openRocketMq({ url, deploymentId: 'adapter', log: pino({}, { write: (l) => lines.push(l) }) });
  onTestFinished(() => broker.close());
  return { broker, log: () => lines.join('') };
}

export function adapterTests(server: () => RocketMq) {
  it('runs a test server that listens on loopback only', async () => {
    const { stdout } = await run('ss', ['-Hltunp']);
    const own = stdout.split('\n').filter((line) => line.includes(`pid=${server().pid},`));
    expect(own.map((line) => line.split(/\s+/)[4].replace(/:\d+$/, ''))).toEqual(Array(5).fill('127.0.0.1'));
  });

  it('is refused without the right secret, and does not repeat it', async () => {
    for (const user of ['spillway:not-the-secret@', '']) {
      const { broker } = await open(`rocketmq://${user}127.0.0.1:${server().port}`);
      const error = await broker.send('results', record()).catch(String);
      expect(error).toMatch(/signature|username|authenticat/i);
      expect(error).not.toContain('not-the-secret');
    }
  });

  it("verifies the proxy's certificate and its name", async () => {
    const send = async (url: string) => (await open(url)).broker.send('results', record());
    const trusting = `${server().queueUrl}?tls=true&tls-ca=${server().certificatePath}`;
    await send(trusting);
    await expect(send(`${server().queueUrl}?tls=true`)).rejects.toThrow(/self.signed/);
    await expect(send(trusting.replace('127.0.0.1', 'localhost'))).rejects.toThrow(/does not match/);
  });

  it("sends records of the largest size, which RocketMQ's own client reads", async () => {
    const value = JSON.stringify({ mark: randomUUID(), text: '安'.repeat(MAX_RECORD_BYTES / 3 - 30), events: [] });
    const { username, password, host } = new URL(server().queueUrl);
    const consumer = new SimpleConsumer({
      endpoints: host,
      namespace: '',
      sessionCredentials: { accessKey: username, accessSecret: password },
      consumerGroup: 'shop',
      subscriptions: new Map([['spillway-stock-returns', '*']]),
      requestTimeout: 20_000,
      awaitDuration: 5_000,
      logger: { info() {}, warn() {}, error() {} },
    });
    await consumer.startup();
    onTestFinished(() => consumer.shutdown());
    await (await open(server().queueUrl)).broker.send('stock-returns', record(value));
    const keysOfIt = async () => (await consumer.receive(32)).find(({ body }) => String(body) === value)?.keys;
    await expect.poll(keysOfIt).toEqual(['sale']);
  });

  it('logs the command for a missing topic, then keeps a bounded number of records hidden while in hand', async () => {
    const url = `${server().queueUrl}?prefix=late-&group=late&namespace=shop`;
    const [first, second] = [await open(url), await open(url)];
    const held = latch();
    const seen: string[] = [];
    const slow = first.broker.consume(async (value) => {
      seen.push(value);
      await held.opened;
    });
    onTestFinished(() => {
      held.open();
      return slow.stop();
    });
    await expect.poll(first.log).toContain('RocketMQ has no topic late-orders');
    await expect(second.broker.send('orders', record())).rejects.toThrow('mqadmin updateTopic');
    const command = /mqadmin ([^"\\]+)/.exec(first.log())?.[1] as string;
    await server().mqadmin(command.replace(' -n NAMESRV', '').replace('CLUSTER', 'DefaultCluster').split(' '));

    const values = Array.from({ length: MAX_IN_FLIGHT + 10 }, (_, index) => String(index));
    await expect.poll(() => second.broker.send('orders', record(values[0]))).toBeUndefined();
    for (const value of values.slice(1)) await second.broker.send('orders', record(value));
    await expect.poll(() => seen.length).toBe(MAX_IN_FLIGHT);

    const others: string[] = [];
    const quick = second.broker.consume(async (value) => void others.push(value));
    onTestFinished(() => quick.stop());
    await expect.poll(() => others.length).toBe(10);
    // A record that was taken later and never renewed comes again. By then, the held ones would have too.
    const connection = new Connection(parseRocketMqUrl(url, ''));
    const [route] = await connection.routes('late-orders', model.Permission.READ);
    const witness = new Reader(connection, route, 'late-orders', 'witness');
    onTestFinished(() => {
      witness.leave();
      connection.close();
    });
    const taken: string[] = [];
    await patiently(async () => {
      taken.push(...(await witness.receive(32)).map(({ value }) => value));
      expect(taken.length).toBeGreaterThanOrEqual(2 * values.length);
    });
    expect([...seen, ...others].sort()).toEqual(values.toSorted());
  });

  it('leaves no timer and no file behind, with the broker there or away', async () => {
    const home = mkdtempSync(join(tmpdir(), 'spillway-home-'));
    onTestFinished(() => rmSync(home, { recursive: true }));
    const program = fileURLToPath(new URL('./visit.ts', import.meta.url));
    const urls = [server().queueUrl, `rocketmq://127.0.0.1:${await freePort()}`];
    const options = { env: { ...process.env, HOME: home }, timeout: 60_000 };
    const { stdout, stderr } = await run(process.execPath, ['--import', 'tsx', program, ...urls], options);
    expect({ stdout, stderr }).toEqual({ stdout: 'sent\nrefused\ntimers: 0\n', stderr: '' });
    expect(readdirSync(home)).toEqual([]);
  });
}
