import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { TOPICS, type Topic } from '../../../src/queue/brokers/broker.ts';
import { classpathOf, FRUGAL_JVM, javaProgram } from './maven.ts';
import { requireProgram } from './programs.ts';
import { type Server, supervise } from './supervise.ts';

const SOURCES = fileURLToPath(new URL('../../queue/brokers/rocketmq/', import.meta.url));
const USER = { username: 'spillway', password: 'rocket-secret' };
const READY = /ready, with the name server at (\S+)\n/;
const run = promisify(execFile);

export interface RocketMq extends Server {
  /** With the credentials that the proxy demands. It speaks both plain text and TLS. */
  readonly queueUrl: string;
  /** The proxy's self-signed certificate, made out to 127.0.0.1. */
  readonly certificatePath: string;
  /** The value of every record that the topic holds. */
  read(topic: Topic): Promise<string[]>;
  mqadmin(args: string[]): Promise<string>;
}

/** RocketMQ 5 with synchronous flush and Spillway's three topics. Killing it kills name server, broker and proxy. */
export async function startRocketMq(proxy: object = {}): Promise<RocketMq> {
  const java = requireProgram(javaProgram);
  const classpath = `.${delimiter}${await classpathOf(join(SOURCES, 'pom.xml'))}`;
  let home = '';
  let nameServer = '';
  const server = await supervise({
    name: 'rocketmq',
    async prepare({ cwd }) {
      home = cwd;
      writeFileSync(join(home, 'proxy.json'), JSON.stringify({ ...proxySettings(home), ...proxy }));
      writeFileSync(join(home, 'hosts'), `127.0.0.1 localhost ${hostname()}\n`);
      writeFileSync(join(home, 'logback.xml'), LOGBACK);
      const javac = ['-m', 'jdk.compiler/com.sun.tools.javac.Main', '-proc:none', '-cp', classpath, '-d', '.'];
      await run(java, [...FRUGAL_JVM, ...javac, join(SOURCES, 'Launcher.java')], { cwd });
      await run('openssl', CERTIFICATE.split(' '), { cwd });
    },
    command({ port }) {
      const settings = Object.entries(brokerSettings(home)).map(([name, value]) => `${name}=${value}\n`);
      writeFileSync(join(home, 'broker.conf'), settings.join(''));
      const topics = TOPICS.map((topic) => `spillway-${topic}`);
      return { program: java, args: [...jvm(home, classpath), 'Launcher', String(port), ...topics] };
    },
    isReady(log) {
      nameServer = READY.exec(log)?.[1] ?? '';
      return nameServer !== '';
    },
    url: (port) => `rocketmq://${USER.username}:${USER.password}@127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
  return Object.assign(server, {
    queueUrl: server.url,
    certificatePath: join(home, 'cert.pem'),
    read: async (topic: Topic) => stored(join(home, 'store', 'commitlog'), `spillway-${topic}`),
    async mqadmin(args: string[]) {
      const main = 'org.apache.rocketmq.tools.command.MQAdminStartup';
      return (await run(java, [...jvm(home, classpath), main, ...args, '-n', nameServer], { cwd: home })).stdout;
    },
  });
}

const RECORD_MAGIC = 0xdaa320a7;
const BODY_AT = 88;

/** Reads the commit log, since a consumer learns that it has seen everything only from a poll of five seconds. */
function stored(folder: string, topic: string): string[] {
  const values: string[] = [];
  for (const file of readdirSync(folder).sort()) {
    const log = readFileSync(join(folder, file));
    for (let at = 0; at + BODY_AT < log.length && log.readUInt32BE(at + 4) === RECORD_MAGIC; ) {
      const end = at + BODY_AT + log.readUInt32BE(at + BODY_AT - 4);
      const name = log.toString('utf8', end + 1, end + 1 + log[end]);
      if (name === topic) values.push(log.toString('utf8', at + BODY_AT, end));
      at += log.readUInt32BE(at);
    }
  }
  return values;
}

const CERTIFICATE =
  'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=rocketmq -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem';

const LOGBACK = `<configuration>
  <appender name="out" class="org.apache.rocketmq.logging.ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d %p %c %m%n</pattern></encoder>
  </appender>
  <root level="WARN"><appender-ref ref="out"/></root>
</configuration>`;

function jvm(home: string, classpath: string): string[] {
  return [
    ...FRUGAL_JVM,
    '-Xmx512m',
    ...['java.nio', 'sun.nio.ch', 'jdk.internal.ref'].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
    `-Duser.home=${home}`,
    `-Djava.io.tmpdir=${home}`,
    `-Drocketmq.home.dir=${home}`,
    '-Djava.net.preferIPv4Stack=true',
    // No other name resolves, so the address server that RocketMQ asks for name servers by default is out of reach.
    `-Djdk.net.hosts.file=${join(home, 'hosts')}`,
    `-Drmq.logback.configurationFile=${join(home, 'logback.xml')}`,
    `-Dcom.rocketmq.proxy.configPath=${join(home, 'proxy.json')}`,
    '-cp',
    classpath,
  ];
}

function brokerSettings(home: string): Record<string, string | number | boolean> {
  return {
    brokerName: 'broker-a',
    brokerIP1: '127.0.0.1',
    brokerIP2: '127.0.0.1',
    bindAddress: '127.0.0.1',
    // It also takes the port two below, so the system cannot choose. If one is taken, the start is tried again.
    listenPort: randomInt(20_000, 30_000),
    haListenPort: 0,
    fetchNamesrvAddrByAddressServer: false,
    fetchNameSrvAddrByDnsLookup: false,
    autoCreateTopicEnable: false,
    flushDiskType: 'SYNC_FLUSH',
    storePathRootDir: join(home, 'store'),
    mappedFileSizeCommitLog: 16 * 2 ** 20,
    mappedFileSizeConsumeQueue: 200_000,
    mappedFileSizeTimerLog: 2 ** 20,
    maxHashSlotNum: 10_000,
    maxIndexNum: 40_000,
    reviveQueueNum: 1,
    authenticationMetadataProvider:
      'org.apache.rocketmq.auth.authentication.provider.LocalAuthenticationMetadataProvider',
    initAuthenticationUser: JSON.stringify(USER),
  };
}

function proxySettings(home: string): object {
  return {
    proxyMode: 'local',
    rocketMQClusterName: 'DefaultCluster',
    localServeAddr: '127.0.0.1',
    remotingAccessAddr: '127.0.0.1',
    tlsTestModeEnable: false,
    tlsKeyPath: join(home, 'key.pem'),
    tlsCertPath: join(home, 'cert.pem'),
    topicRouteServiceCacheRefreshSeconds: 1,
    authenticationEnabled: true,
    authenticationMetadataProvider: 'org.apache.rocketmq.proxy.auth.ProxyAuthenticationMetadataProvider',
  };
}
