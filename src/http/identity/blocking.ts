import type { IncomingMessage } from 'node:http';
import proxyAddr from '@fastify/proxy-addr';
import { isInternal, RangeSet } from '../../platform/addresses.ts';
import type { Log } from '../../platform/telemetry/log.ts';

const MAX_PROXIES = 20;
/** Any client can write a proxy's header. So a proxy is assumed only when this many calls in a row have had one. */
const FORWARDED_CALLS = 10;

interface Lists {
  readonly blockedBuyers: ReadonlySet<string>;
  readonly blockedRanges: RangeSet;
}

export class Blocking {
  readonly #lists: Lists;
  readonly #proxies: RangeSet;
  readonly #log: Log | undefined;
  #forwardedInARow = 0;
  #lastPeer = '';
  #warned = false;

  constructor(lists: Lists, trustedProxies: readonly string[], log?: Log) {
    this.#lists = lists;
    this.#proxies = new RangeSet(trustedProxies);
    this.#log = log;
  }

  blocksBuyer(buyerId: string): boolean {
    return this.#lists.blockedBuyers.has(buyerId);
  }

  blocksAddressOf(request: IncomingMessage): boolean {
    const ranges = this.#lists.blockedRanges;
    if (this.#proxies.empty) this.#watchForProxy(request);
    if (ranges.empty) return false;
    // A connection that was reset has no address any more, but the request that it sent would still be served.
    return request.socket.remoteAddress === undefined || ranges.has(this.#clientOf(request));
  }

  /** The buyer's address. Undefined behind a proxy that is not trusted, where all buyers would seem to have its own. */
  addressOf(request: IncomingMessage): string | undefined {
    const peer = request.socket.remoteAddress;
    if (peer === undefined || (this.#proxies.empty && isForwarded(request) && isInternal(peer))) return undefined;
    return this.#clientOf(request);
  }

  /** Whether no proxy is trusted although one is in front, judged by an operator's call and by the buyers' latest. */
  addressesHidden(operatorsCall: IncomingMessage): boolean {
    return this.#proxies.empty && (isForwarded(operatorsCall) || this.#buyersComeByProxy());
  }

  /** A client on the internet must not be able to pass for a proxy, and so keep its range from being blocked. */
  #buyersComeByProxy(): boolean {
    return this.#forwardedInARow >= FORWARDED_CALLS && isInternal(this.#lastPeer);
  }

  #watchForProxy(request: IncomingMessage): void {
    this.#forwardedInARow = isForwarded(request) ? this.#forwardedInARow + 1 : 0;
    if (this.#forwardedInARow < FORWARDED_CALLS) return;
    this.#lastPeer = request.socket.remoteAddress ?? '';
    // The ranges may be older than the proxy, or have come through an instance that has no proxy in front.
    if (this.#warned || this.#lists.blockedRanges.empty || !this.#buyersComeByProxy()) return;
    this.#warned = true;
    this.#log?.warn({ proxy: this.#lastPeer }, 'blocked ranges have no effect until SPILLWAY_TRUSTED_PROXIES is set');
  }

  /** Each proxy appends the address that it saw. So the list is true from the right, as far as proxies are trusted. */
  #clientOf(request: IncomingMessage): string {
    return withoutPort(proxyAddr(request, (hop, index) => index < MAX_PROXIES && this.#proxies.has(withoutPort(hop))));
  }
}

function isForwarded({ headers }: IncomingMessage): boolean {
  return (headers['x-forwarded-for'] ?? headers.forwarded ?? headers['x-real-ip']) !== undefined;
}

// Some load balancers write 203.0.113.7:4711 and [2001:db8::7]:4711.
function withoutPort(hop: string): string {
  return hop.replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
}
