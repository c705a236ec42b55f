import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export interface Range {
  bits: 32 | 128;
  value: bigint;
  prefix: number;
}

const MAPPED_PREFIX = 96;

/** An address or a CIDR range. An IPv4 address in IPv6 form, as a dual-stack socket reports it, is IPv4. */
export function parseRange(text: string): Range | undefined {
  const [, host = '', length] = /^([^/%]+)(?:%[^/]+)?(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  // ipaddr.js alone would also take forms such as 010.1 and 0x7f.1, which nobody means.
  const family = isIP(host);
  if (family === 0) return undefined;
  const bits = family === 4 ? 32 : 128;
  const prefix = Number(length ?? bits);
  if (prefix > bits) return undefined;
  const bytes = ipaddr.parse(host).toByteArray();
  const value = BigInt(`0x${Buffer.from(bytes).toString('hex')}`);
  const mapped = bits === 128 && prefix >= MAPPED_PREFIX && value >> 32n === 0xffffn;
  return mapped ? { bits: 32, value: value & 0xffff_ffffn, prefix: prefix - MAPPED_PREFIX } : { bits, value, prefix };
}

/** The /24 of an IPv4 address, or the /48 of an IPv6 one: what one site or one rented block usually has. */
export function networkOf(address: string): string | undefined {
  const range = parseRange(address);
  return range && `${range.bits}:${range.value >> (range.bits === 32 ? 8n : 80n)}`;
}

/** Whether nobody on the internet can connect from this address. */
export function isInternal(address: string): boolean {
  const [host = ''] = address.split('%');
  return isIP(host) !== 0 && ipaddr.process(host).range() !== 'unicast';
}

/** Finds an address with one look-up for each prefix length in use, however many ranges there are. */
export class RangeSet {
  /** The ranges as they were written, oldest first. */
  readonly texts = new Set<string>();
  /** By the number of host bits, then by network: how many of the texts mean that network. */
  readonly #networks = { 32: new Map<bigint, Map<bigint, number>>(), 128: new Map<bigint, Map<bigint, number>>() };

  constructor(ranges: readonly string[]) {
    for (const text of ranges) this.add(text);
  }

  get empty(): boolean {
    return this.texts.size === 0;
  }

  add(text: string): void {
    if (!this.texts.has(text)) this.#count(text, 1);
    this.texts.add(text);
  }

  delete(text: string): void {
    if (this.texts.delete(text)) this.#count(text, -1);
  }

  has(address: string): boolean {
    const parsed = this.empty ? undefined : parseRange(address);
    if (parsed === undefined) return false;
    for (const [shift, networks] of this.#networks[parsed.bits]) if (networks.has(parsed.value >> shift)) return true;
    return false;
  }

  #count(text: string, change: number): void {
    const range = parseRange(text);
    if (range === undefined) return;
    const shift = BigInt(range.bits - range.prefix);
    const networks = this.#networks[range.bits].get(shift) ?? new Map<bigint, number>();
    const count = (networks.get(range.value >> shift) ?? 0) + change;
    if (count > 0) networks.set(range.value >> shift, count);
    else networks.delete(range.value >> shift);
    this.#networks[range.bits].set(shift, networks);
  }
}

const LOOPBACK = new RangeSet(['127.0.0.0/8', '::1']);

/** Whether a URL's host is this machine. Other names are not resolved, because their addresses can change. */
export function isLoopback(host: string): boolean {
  return /^localhost\.?$/i.test(host) || LOOPBACK.has(withoutBrackets(host));
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
