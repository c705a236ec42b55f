// A cloud's metadata service hands the machine's credentials to whoever asks from inside it. So no webhook goes there.
import { promises as dns, type LookupAddress, type LookupOptions } from 'node:dns';
import type { LookupFunction } from 'node:net';
// By the bare name, Bun gives its own stand-in, which ignores an agent and so would check no address.
import { Agent, buildConnector } from 'undici/index.js';
import { RangeSet, withoutBrackets } from '../../platform/addresses.ts';

const FORBIDDEN = new RangeSet([
  // Link-local: IPv4, IPv6, and IPv4 through NAT64.
  '169.254.0.0/16',
  'fe80::/10',
  '64:ff9b::a9fe:0/112',
  // The metadata addresses outside those ranges: Alibaba Cloud's, and AWS's and Google's for IPv6.
  '100.100.100.200',
  'fd00:ec2::/32',
  'fd20:ce::254',
]);

/** Judges a URL's host if it is an address. A name is judged at each connection, by what it then resolves to. */
export function isForbidden(host: string, forbidden = FORBIDDEN): boolean {
  return forbidden.has(withoutBrackets(host));
}

/** Those of a name's addresses that may be used. Throws if there are none. */
export function allowedOf(
  addresses: readonly LookupAddress[],
  forbidden = FORBIDDEN,
): [LookupAddress, ...LookupAddress[]] {
  const [first, ...rest] = addresses.filter(({ address }) => !forbidden.has(address));
  if (first === undefined) throw refusal();
  return [first, ...rest];
}

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
export function createAgent(forbidden = FORBIDDEN): Agent {
  const resolve = async (name: string, options: LookupOptions): Promise<ReturnType<typeof allowedOf>> =>
    allowedOf(await dns.lookup(name, { ...options, all: true }), forbidden);
  const lookup: LookupFunction = (name, options, done) => {
    resolve(name, options).then(
      (found) => (options.all ? done(null, found) : done(null, found[0].address, found[0].family)),
      (error) => done(error, []),
    );
  };
  const connect = buildConnector({ lookup });
  return new Agent({
    connect: (options, done) =>
      isForbidden(options.hostname, forbidden) ? done(refusal(), null) : connect(options, done),
  });
}

function refusal(): Error {
  return Object.assign(new Error('the address is link-local or a metadata service'), { code: 'FORBIDDEN_ADDRESS' });
}
