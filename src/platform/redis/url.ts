import { isIPv6 } from 'node:net';
import { StartError } from '../errors.ts';

export interface Address {
  host: string;
  port: number;
}

export interface Login {
  username?: string;
  password?: string;
}

interface Several {
  hosts: Address[];
  tls: boolean;
  login: Login;
}

export type ClusterTarget = Several & { kind: 'cluster' };
export type SentinelTarget = Several & { kind: 'sentinel'; name: string; db: number; sentinelLogin: Login };
export type RedisTarget = { kind: 'single'; url: string } | ClusterTarget | SentinelTarget;

// `URL` takes one host only.
const SEVERAL = /^redis(s?)\+(cluster|sentinel):\/\/(?:([^/?#]*)@)?([^/?#@]*)(?:\/([^?#@]*))?(?:\?([^#]*))?$/;
const ADDRESS = /^(?:\[([^\]]+)\]|([\w.-]+))(?::(\d{1,5}))?$/;
const CLUSTER_EXAMPLE = 'redis+cluster://host1:6379,host2:6379';
const SENTINEL_EXAMPLE = 'redis+sentinel://host1:26379,host2:26379/mymaster';

/** No error quotes the URL: where it is malformed, any part of it may be a piece of the password. */
export function parseRedisUrl(url: string): RedisTarget {
  if (/^rediss?:\/\//.test(url)) return parseSingle(url);
  const [, secure, kind, userinfo = '', hosts = '', path = '', query = ''] = SEVERAL.exec(url) ?? refuseShape();
  const [username = '', ...password] = userinfo.split(':');
  if (username && password.length === 0) refuse('has a user without a password. Write user:password@ or :password@.');
  const common = { tls: secure === 's', login: toLogin(username, password.join(':')) };

  if (kind === 'cluster') {
    if (query || !/^0?$/.test(path)) refuse(`takes nothing after a Cluster's hosts, as in ${CLUSTER_EXAMPLE}.`);
    return { kind, ...common, hosts: parseHosts(hosts, 6379, CLUSTER_EXAMPLE) };
  }
  const [, name, db = '0'] = /^([^/]+)(?:\/(\d{1,5}))?$/.exec(path) ?? [];
  if (!name) refuse(`must end in the primary's name, and at most a database number, as in ${SENTINEL_EXAMPLE}/0.`);
  return {
    kind: 'sentinel',
    ...common,
    hosts: parseHosts(hosts, 26379, SENTINEL_EXAMPLE),
    name: decode(name),
    db: Number(db),
    sentinelLogin: parseSentinelLogin(query),
  };
}

function parseSingle(url: string): RedisTarget {
  const { hostname, pathname, search, hash, username, password } = URL.parse(url) ?? refuseShape();
  if (hostname.includes(',')) refuseShape();
  if (!hostname || !/^(\/\d*)?$/.test(pathname)) {
    refuse('must name a host, and at most a database number after it, as in redis://host:6379/0.');
  }
  // The driver would take any parameter as one of its options, and ignore a misspelt one such as `ssl=true`.
  if (hash || !/^(\?family=[046])?$/.test(search)) {
    refuse('has an unknown parameter. It takes only family=4, 6 or 0. For TLS, write rediss://.');
  }
  for (const part of [username, password]) decode(part);
  return { kind: 'single', url };
}

function parseHosts(list: string, usualPort: number, example: string): Address[] {
  return list.split(',').map((text, index) => {
    const [, bracketed = '', name, digits] = ADDRESS.exec(text) ?? [];
    const port = Number(digits ?? usualPort);
    if ((name || isIPv6(bracketed)) && port >= 1 && port <= 65_535) return { host: name ?? bracketed, port };
    return refuse(`has no valid host and port in place ${index + 1} of its list. Write it like ${example}.`);
  });
}

// Not URLSearchParams, which would turn a password's + into a space.
function parseSentinelLogin(query: string): Login {
  const given: { sentinelUsername?: string; sentinelPassword?: string } = {};
  for (const pair of query.split('&').filter(Boolean)) {
    const [, option, value] = /^(sentinelUsername|sentinelPassword)=(.+)$/.exec(pair) ?? [];
    if (!option) refuse('takes only the options sentinelUsername=… and sentinelPassword=…, each with a value.');
    Object.assign(given, { [option]: value });
  }
  if (given.sentinelUsername && !given.sentinelPassword) refuse('has sentinelUsername without sentinelPassword.');
  return toLogin(given.sentinelUsername, given.sentinelPassword);
}

function toLogin(username = '', password = ''): Login {
  return { ...(username && { username: decode(username) }), ...(password && { password: decode(password) }) };
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return refuse('has a % that begins no valid escape. Write % itself as %25.');
  }
}

function refuseShape(): never {
  return refuse(
    `must be a URL such as redis://host:6379, ${CLUSTER_EXAMPLE} or ${SENTINEL_EXAMPLE}, with special characters percent-encoded.`,
  );
}

function refuse(problem: string): never {
  throw new StartError(`SPILLWAY_REDIS_URL ${problem}`);
}
