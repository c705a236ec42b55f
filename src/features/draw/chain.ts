// drand's chains and rounds. This file also runs in browsers.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js';
import type { Chain } from '../../sale/line/beacon.ts';
import { faultOf, HASH, hex, type Shape, whole } from './shape.ts';

/** The League of Entropy's public chain, which no single party runs. */
export const QUICKNET: Chain = {
  hash: '52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971',
  publicKey:
    '83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a',
  genesisAt: 1_692_803_367_000,
  periodMs: 3_000,
};

const SCHEME = 'bls-unchained-g1-rfc9380';
const INFO: Shape = {
  schemeID: { test: (value) => value === SCHEME, expected: SCHEME },
  hash: HASH,
  public_key: hex(192),
  genesis_time: whole(0, 2 ** 32),
  period: whole(1, 3_600),
};

/** Takes what a drand node answers at `/{chain}/info`. Gives the chain, or what is wrong. */
export function chainFrom(info: unknown): Chain | string {
  const fault = faultOf(info, INFO);
  if (fault !== undefined) return fault;
  const known = info as { hash: string; public_key: string; genesis_time: number; period: number };
  return {
    hash: known.hash,
    publicKey: known.public_key,
    genesisAt: known.genesis_time * 1_000,
    periodMs: known.period * 1_000,
  };
}

/** A round has exactly one signature, so whoever brings it cannot choose the randomness. */
export async function isSignatureOf({ publicKey }: Chain, round: number, signature: string): Promise<boolean> {
  // Loaded late, so that a process or a page without a beacon does not pay for the curve.
  const { shortSignatures: bls } = (await import('@noble/curves/bls12-381.js')).bls12_381;
  const message = new DataView(new ArrayBuffer(8));
  message.setBigUint64(0, BigInt(round));
  try {
    const point = bls.Signature.fromHex(signature);
    // The randomness is a hash of the bytes, so another encoding of the same point would give another draw.
    if (bls.Signature.toHex(point) !== signature) return false;
    return bls.verify(point, bls.hash(sha256(new Uint8Array(message.buffer))), hexToBytes(publicKey));
  } catch {
    // These bytes are not a point of the curve.
    return false;
  }
}

export function randomnessOf(signature: string): string {
  return bytesToHex(sha256(hexToBytes(signature)));
}
