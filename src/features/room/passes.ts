import type { Refusal } from '../../sale/commands.ts';
import type { Signer } from '../signing-keys/signer.ts';

/** A buyer's place, and what the buyer may do. The buyer keeps it, so Spillway stores nothing. */
export interface Pass {
  saleId: string;
  buyerId: string;
  arrivedAt: number;
  /** Each is made of letters, digits, `-` and `_`. */
  grants: readonly string[];
}

const encodeId = (id: string): string => Buffer.from(id).toString('base64url');
const invalid = (detail: string): Refusal => ({ refused: 'invalid_pass', field: 'pass', detail });

export class Passes {
  readonly #signer: Signer;

  constructor(signer: Signer) {
    this.#signer = signer;
  }

  /** Buyers keep their passes across an upgrade, so fields may only be added, as grants. */
  issue({ saleId, buyerId, arrivedAt, grants }: Pass): Promise<string> {
    return this.#signer.sign([saleId, encodeId(buyerId), arrivedAt, ...grants].join('.'));
  }

  async open(given: string, saleId: string, buyerId: string): Promise<Pass | Refusal> {
    const text = await this.#signer.verify(given);
    if (text === undefined) return invalid('This pass was altered, or its key has been revoked.');
    const [sale, buyer, arrivedAt, ...grants] = text.split('.');
    if (sale !== saleId) return invalid('This pass is for another sale.');
    if (buyer !== encodeId(buyerId)) return invalid('This pass belongs to another buyer.');
    return { saleId, buyerId, arrivedAt: Number(arrivedAt), grants };
  }
}
