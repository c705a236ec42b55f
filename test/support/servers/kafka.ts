import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Consumer } from '@platformatic/kafka';
import { classpathOf, FRUGAL_JVM, javaProgram } from './maven.ts';
import { freePort, requireProgram } from './programs.ts';
import { supervise } from './supervise.ts';

const POM = fileURLToPath(new URL('../../queue/brokers/kafka/pom.xml', import.meta.url));
const PASSWORD = 'p@ss/w0rd';
const run = promisify(execFile);

export type KafkaServer = Awaited<ReturnType<typeof startKafka>>;

/** One KRaft node on loopback. Besides the open listener it has one for mutual TLS, and one for SASL over TLS. */
export async function startKafka() {
  const java = requireProgram(javaProgram);
  const jvm = [...FRUGAL_JVM, '-Xms128m', '-Xmx384m', '-cp', await classpathOf(POM)];
  let home = '';
  const ports = { controller: await freePort(), mutual: await freePort(), login: await freePort() };
  const file = (name: string) => join(home, name);

  const server = await supervise({
    name: 'kafka',
    async prepare(runAs) {
      home = runAs.cwd;
      // One certificate is the authority's, the server's and the client's.
      const request = 'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=kafka -addext subjectAltName=IP:127.0.0.1';
      await run('openssl', [...request.split(' '), '-keyout', 'key.pem', '-out', 'cert.pem'], runAs);
      writeFileSync(file('store.pem'), `${readFileSync(file('key.pem'))}${readFileSync(file('cert.pem'))}`);
      writeFileSync(file('server.properties'), properties(home, 1, ports));
      const users = ['256', '512'].map((bits) => `--add-scram=SCRAM-SHA-${bits}=[name=shop,password=${PASSWORD}]`);
      const format = ['format', '--config=server.properties', `--cluster-id=${randomBytes(16).toString('base64url')}`];
      await run(java, [...jvm, 'kafka.tools.StorageTool', ...format, ...users], runAs);
    },
    command({ port }) {
      writeFileSync(file('server.properties'), properties(home, port, ports));
      return { program: java, args: [...jvm, 'kafka.Kafka', 'server.properties'] };
    },
    isReady: (log) => log.includes('Kafka Server started'),
    url: (port) => `kafka://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
  return Object.assign(server, {
    queueUrl: server.url,
    secure: { ...ports, user: 'shop', password: PASSWORD, cert: file('cert.pem'), key: file('key.pem') },
    read: (topic: string, prefix = 'spillway-') => readTopic(server.port, prefix + topic),
  });
}

type Ports = Record<'controller' | 'mutual' | 'login', number>;

function properties(folder: string, port: number, { controller, mutual, login }: Ports): string {
  const listeners = `OPEN://127.0.0.1:${port},MUTUAL://127.0.0.1:${mutual},LOGIN://127.0.0.1:${login}`;
  const scram = 'org.apache.kafka.common.security.scram.ScramLoginModule required;';
  return `
process.roles=broker,controller
node.id=1
log.dirs=${folder}/data
controller.quorum.voters=1@127.0.0.1:${controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=OPEN
listeners=${listeners},CONTROLLER://127.0.0.1:${controller}
advertised.listeners=${listeners}
listener.security.protocol.map=OPEN:PLAINTEXT,CONTROLLER:PLAINTEXT,MUTUAL:SSL,LOGIN:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=${folder}/store.pem
ssl.truststore.type=PEM
ssl.truststore.location=${folder}/cert.pem
listener.name.mutual.ssl.client.auth=required
listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.login.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_shop="${PASSWORD}";
listener.name.login.scram-sha-256.sasl.jaas.config=${scram}
listener.name.login.scram-sha-512.sasl.jaas.config=${scram}
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
# A killed node cannot register again until its old session has run out.
broker.session.timeout.ms=3000
broker.heartbeat.interval.ms=300
num.network.threads=1
num.io.threads=2
log.cleaner.dedupe.buffer.size=2097152
log.index.size.max.bytes=65536
`;
}

/** Reads a topic from its start, outside any group. */
async function readTopic(port: number, topic: string): Promise<string[]> {
  const reader = new Consumer({
    clientId: 'test',
    groupId: 'none',
    bootstrapBrokers: [`127.0.0.1:${port}`],
    retries: 0,
  });
  try {
    const [{ id, partitions }] = (await reader.metadata({ topics: [topic] })).topics.values();
    const maxBytes = 2 ** 28;
    const whole = { fetchOffset: 0n, partitionMaxBytes: maxBytes, currentLeaderEpoch: -1, lastFetchedEpoch: -1 };
    const topics = [{ topicId: id, partitions: partitions.map((_, partition) => ({ partition, ...whole })) }];
    const { responses } = await reader.fetch({ node: 1, topics, maxBytes, maxWaitTime: 0 });
    return responses
      .flatMap((response) => response.partitions)
      .flatMap(({ records }) => records ?? [])
      .flatMap((batch) => batch.records.map(({ value }) => String(value)));
  } finally {
    await reader.close();
  }
}
