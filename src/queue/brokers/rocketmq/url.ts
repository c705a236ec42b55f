import { readFileSync } from 'node:fs';
import { StartError } from '../../../platform/errors.ts';

const FORM = 'rocketmq://[accessKey:secret@]host:port';
const PARAMETERS = ['tls', 'tls-ca', 'namespace', 'prefix', 'group'];
/** The server allows 127 characters for a topic, and makes a retry topic's name of a group's and a topic's. */
const NAME = /^[\w-]{1,100}$/;

export interface RocketMqSettings {
  /** The proxy's gRPC `host:port`. */
  address: string;
  credentials: { accessKey: string; secret: string } | undefined;
  tls: boolean;
  /** Trusted in place of Node's own authorities. */
  ca: Buffer | undefined;
  namespace: string;
  prefix: string;
  group: string;
}

/** No refusal quotes the URL: a secret with a stray `?` or `&` in it can turn up in any part. */
export function parseRocketMqUrl(text: string, deploymentId: string): RocketMqSettings {
  const url = URL.parse(text);
  if (!url?.hostname || !url.port || url.hash || url.pathname.length > 1) {
    refuse(`write it as ${FORM}, with the proxy's gRPC port and with the secret percent-encoded`);
  }
  const given = url.searchParams;
  const names = [...given.keys()];
  if (names.some((name) => !PARAMETERS.includes(name))) refuse(`its only parameters are ${PARAMETERS.join(', ')}`);
  if (new Set(names).size < names.length) refuse('a parameter is given twice');
  const tls = given.get('tls') ?? 'false';
  if (tls !== 'true' && tls !== 'false') refuse('tls must be true or false');
  const caPath = given.get('tls-ca');
  if (caPath !== null && tls !== 'true') refuse('tls-ca needs tls=true');

  const name = (parameter: string): string | undefined => {
    const value = given.get(parameter) ?? undefined;
    if (value !== undefined && !NAME.test(value)) refuse(`${parameter} must be 1 to 100 letters, digits, - or _`);
    return value;
  };
  return {
    address: url.host,
    credentials: credentialsOf(url),
    tls: tls === 'true',
    ca: caPath === null ? undefined : readAuthorities(caPath),
    namespace: name('namespace') ?? '',
    prefix: name('prefix') ?? 'spillway-',
    // Two deployments in one group would each acknowledge, and skip, records of the other.
    group: name('group') ?? `spillway-${deploymentId}`,
  };
}

function credentialsOf({ username, password }: URL): RocketMqSettings['credentials'] {
  if (!username && !password) return undefined;
  if (!username || !password) refuse('give both the access key and the secret, or neither');
  const [accessKey, secret] = [decode(username), decode(password)];
  if (!/^[!-~]+$/.test(accessKey)) refuse('the access key must be ASCII, without spaces');
  return { accessKey, secret };
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    refuse('write a % in the access key or the secret as %25');
  }
}

function readAuthorities(path: string): Buffer {
  let pem: Buffer;
  try {
    pem = readFileSync(path);
  } catch (error) {
    refuse(`the file that tls-ca names cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
  if (!pem.includes('-----BEGIN CERTIFICATE-----')) refuse('the file that tls-ca names holds no PEM certificate');
  return pem;
}

function refuse(reason: string): never {
  throw new StartError(`SPILLWAY_QUEUE_URL: ${reason}. See docs/rocketmq.md.`);
}
