import { chainFrom, QUICKNET } from '../features/draw/chain.ts';
import { parseJson } from '../features/draw/shape.ts';
import { StartError } from '../platform/errors.ts';
import type { Chain } from '../sale/line/beacon.ts';
import type { Env } from './variables.ts';

export interface BeaconConfig {
  /** For draws that are published from now on. */
  chain: Chain;
  /** Without a slash at the end. */
  urls: readonly string[];
}

const QUICKNET_RELAYS = ['https://api.drand.sh', 'https://drand.cloudflare.com'];
const MAX_RELAYS = 10;

export function readBeacon({ SPILLWAY_BEACON_URL: urls, SPILLWAY_BEACON_CHAIN: info }: Env): BeaconConfig {
  const chain = info === undefined ? QUICKNET : chainFrom(parseJson(info));
  if (typeof chain === 'string') {
    throw new StartError(
      `SPILLWAY_BEACON_CHAIN must be the JSON that a drand node answers at /{chain}/info: ${chain}.`,
    );
  }
  if (urls !== undefined) return { chain, urls: readRelays(urls.trim()) };
  if (chain.hash === QUICKNET.hash) return { chain, urls: QUICKNET_RELAYS };
  throw new StartError('SPILLWAY_BEACON_CHAIN needs SPILLWAY_BEACON_URL. Set it to a relay of that chain.');
}

function readRelays(text: string): string[] {
  if (text === 'none') return [];
  const urls = text.split(/[\s,]+/).filter(Boolean);
  if (urls.length > 0 && urls.length <= MAX_RELAYS && urls.every(isRelay)) {
    return urls.map((url) => url.replace(/\/+$/, ''));
  }
  throw new StartError(
    `SPILLWAY_BEACON_URL must be none, or up to ${MAX_RELAYS} comma-separated URLs such as https://api.drand.sh, without a login, a query or a chain's hash.`,
  );
}

function isRelay(text: string): boolean {
  const url = URL.parse(text);
  const plain = url !== null && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname;
  return plain && !/\/[0-9a-f]{64}\/*$/.test(text);
}
