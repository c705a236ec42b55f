import { createPrivateKey, createPublicKey, hash, hkdfSync, type KeyObject, sign } from 'node:crypto';
import { formatTime } from '../../api/strings.ts';
import type { DrawBeacon, DrawHead, DrawTerms } from '../../sale/line/beacon.ts';
import type { Sale } from '../../sale/model.ts';
import { headText, type PlainReceipt, receiptText, type SignedReceipt } from './proof.ts';

/** What stands before the 32 bytes of an Ed25519 key in PKCS #8 (RFC 8410). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** A head can list thousands of items, and every receipt names its hash. */
const headHashes = new WeakMap<DrawHead, string>();

/** Signs for draws that have a beacon. A deployment has one key for all its draws, so the shop can publish it once. */
export class DrawSigner {
  readonly publicKey: string;
  readonly #privateKey: KeyObject;

  constructor(deploymentKey: Buffer) {
    const secret = Buffer.from(hkdfSync('sha256', deploymentKey, '', 'spillway draws', 32));
    this.#privateKey = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, secret]), format: 'der', type: 'pkcs8' });
    const described = createPublicKey(this.#privateKey).export({ format: 'der', type: 'spki' });
    this.publicKey = described.subarray(-32).toString('hex');
  }

  head(sale: Sale, beacon: DrawBeacon, facts: Omit<DrawHead, keyof DrawTerms | 'signature'>): DrawHead {
    const head = { ...termsOf(sale, beacon), ...facts };
    return { ...head, signature: this.#sign(headText(head)) };
  }

  receipt(sale: Sale, beacon: DrawBeacon, plain: PlainReceipt): SignedReceipt {
    const head = sale.draw?.head;
    if (head && !headHashes.has(head)) headHashes.set(head, hash('sha256', headText(head)));
    const receipt = { ...plain, ...termsOf(sale, beacon), headHash: head && headHashes.get(head) };
    return { ...receipt, signature: this.#sign(receiptText(receipt)) };
  }

  #sign(text: string): string {
    return sign(null, Buffer.from(text), this.#privateKey).toString('hex');
  }
}

function termsOf({ id, terms, draw }: Sale, { chain, round, key }: DrawBeacon): DrawTerms {
  if (draw === undefined || terms.drawAt === undefined) throw new Error('a sale has a beacon but no draw');
  return { saleId: id, seedHash: draw.seedHash, drawAt: formatTime(terms.drawAt), chainHash: chain.hash, round, key };
}
