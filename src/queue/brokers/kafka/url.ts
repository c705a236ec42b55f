import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { createSecureContext } from 'node:tls';
import type { BaseOptions } from '@platformatic/kafka';
import { isLoopback } from '../../../platform/addresses.ts';
import { StartError } from '../../../platform/errors.ts';
import { SHARDS } from '../../../platform/redis/keys.ts';
import type { Risk } from '../../../platform/risks.ts';

const FILES = { 'tls-ca': 'ca', 'tls-cert': 'cert', 'tls-key': 'key' } as const;
const PARAMETERS: readonly string[] = ['tls', ...Object.keys(FILES), 'sasl', 'prefix', 'partitions', 'replication'];
const MECHANISMS = ['SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN'] as const;
// `URL` cannot parse a list of hosts.
const SHAPE = /^kafka:\/\/(?:([^:@/?#]+):([^/?#]+)@)?([^@/?#]+)\/?(?:\?([^#]*))?$/;
const ADDRESS = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;

export interface KafkaConfig {
  connection: Pick<BaseOptions, 'bootstrapBrokers' | 'tls' | 'tlsServerName' | 'sasl'>;
  /** Begins the name of each topic and of the consumer group. */
  prefix: string;
  partitions: number;
  replication: number | undefined;
}

/** No refusal repeats any part of the URL: a password with a stray character can end up in any of them. */
export function parseKafkaUrl(text: string): KafkaConfig {
  const [, user, password = '', hosts = '', query] = SHAPE.exec(text) ?? [];
  const bootstrapBrokers = hosts.split(',').map(readAddress);
  const parameters = new URLSearchParams(query);
  const names = [...parameters.keys()];
  if (names.some((name) => !PARAMETERS.includes(name))) {
    refuse(`has an unknown parameter. With kafka://, use only ${PARAMETERS.join(', ')}`);
  }
  if (new Set(names).size < names.length) refuse('has a parameter twice');
  const prefix = parameters.get('prefix') ?? 'spillway-';
  if (!/^[\w.-]{0,200}$/.test(prefix)) refuse('needs a prefix of at most 200 letters, digits, ".", "_" and "-"');
  const tls = readTls(parameters);
  const sasl = readSasl(parameters, user, password);
  // Hosted clusters route by the server name, which may not be an address.
  const tlsServerName = !bootstrapBrokers.some(({ host }) => isIP(host));
  return {
    connection: { bootstrapBrokers, ...(tls && { tls, tlsServerName }), ...(sasl && { sasl }) },
    prefix,
    partitions: readCount(parameters, 'partitions', 1_024) ?? SHARDS.length,
    replication: readCount(parameters, 'replication', 32),
  };
}

export function kafkaRisks({ connection: { sasl, tls, bootstrapBrokers } }: KafkaConfig): Risk[] {
  const local = bootstrapBrokers.every((broker) => typeof broker === 'object' && isLoopback(broker.host));
  if (sasl?.mechanism !== 'PLAIN' || tls || local) return [];
  const problem = 'SPILLWAY_QUEUE_URL has sasl=plain without TLS, which shows the password to the network.';
  return [{ name: 'kafka_plain_password', problem, fix: 'Add tls=true, or use SCRAM.' }];
}

function readAddress(address: string): { host: string; port: number } {
  const [, bracketed, host = bracketed, port = '9092'] = ADDRESS.exec(address) ?? [];
  if (host === undefined || Number(port) < 1 || Number(port) > 65_535) {
    refuse('must look like kafka://user:password@host:9092,other:9092?tls=true, with the login percent-encoded');
  }
  return { host, port: Number(port) };
}

function readTls(parameters: URLSearchParams): BaseOptions['tls'] {
  const wanted = parameters.get('tls') ?? 'false';
  if (wanted !== 'true' && wanted !== 'false') refuse('needs tls=true or tls=false');
  const files = Object.entries(FILES).filter(([name]) => parameters.has(name));
  if (wanted === 'false') return files.length === 0 ? undefined : refuse('has TLS files, and so needs tls=true');
  if (parameters.has('tls-cert') !== parameters.has('tls-key')) refuse('needs both tls-cert and tls-key, or neither');
  const tls = Object.fromEntries(files.map(([name, option]) => [option, readFile(name, parameters.get(name) ?? '')]));
  try {
    createSecureContext(tls);
  } catch (error) {
    refuse(`needs a tls-cert and an unencrypted tls-key in PEM that belong together (${codeOf(error)})`);
  }
  return tls;
}

function readSasl(parameters: URLSearchParams, user: string | undefined, password: string): BaseOptions['sasl'] {
  if (user === undefined) return parameters.has('sasl') ? refuse('has sasl, and so needs user:password@') : undefined;
  const wanted = parameters.get('sasl')?.toUpperCase() ?? MECHANISMS[0];
  const mechanism = MECHANISMS.find((known) => known === wanted);
  if (!mechanism) refuse(`needs a sasl that is one of ${MECHANISMS.join(', ')}`);
  try {
    return { mechanism, username: decodeURIComponent(user), password: decodeURIComponent(password) };
  } catch {
    return refuse('must have its special characters percent-encoded. Write % as %25');
  }
}

function readCount(parameters: URLSearchParams, name: string, max: number): number | undefined {
  const text = parameters.get(name);
  if (text === null) return undefined;
  return /^[1-9]\d*$/.test(text) && Number(text) <= max ? Number(text) : refuse(`needs ${name} from 1 to ${max}`);
}

function readFile(parameter: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    return refuse(`has a ${parameter} that cannot be read (${codeOf(error)})`);
  }
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

function refuse(problem: string): never {
  throw new StartError(`SPILLWAY_QUEUE_URL ${problem}.`);
}
