import type { IncomingMessage } from 'node:http';
import proxyAddr from '@fastify/proxy-addr';
import { RangeSet } from '../../platform/addresses.ts';

const MAX_PROXIES = 20;

export interface BlockLists {
  readonly blockedBuyers: ReadonlySet<string>;
  readonly blockedRanges: RangeSet;
}

export class Blocking {
  readonly #settings: BlockLists;
  readonly #proxies: RangeSet;

  constructor(settings: BlockLists, trustedProxies: readonly string[]) {
    this.#settings = settings;
    this.#proxies = new RangeSet(trustedProxies);
  }

  blocksBuyer(buyerId: string): boolean {
    return this.#settings.blockedBuyers.has(buyerId);
  }

  blocksAddressOf(request: IncomingMessage): boolean {
    const ranges = this.#settings.blockedRanges;
    if (ranges.empty) return false;
    // A connection that was reset has no address any more, but the request that it sent would still be served.
    return request.socket.remoteAddress === undefined || ranges.has(this.#clientOf(request));
  }

  /** Each proxy appends the address that it saw. So the list is true from the right, as far as proxies are trusted. */
  #clientOf(request: IncomingMessage): string {
    return withoutPort(proxyAddr(request, (hop, index) => index < MAX_PROXIES && this.#proxies.has(withoutPort(hop))));
  }
}

// Some load balancers write 203.0.113.7:4711 and [2001:db8::7]:4711.
function withoutPort(hop: string): string {
  return hop.replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
}
