import type { Refusal } from '../../sale/commands.ts';
import type { Sale } from '../../sale/model.ts';
import type { Signer } from '../signing-keys/signer.ts';

/** A buyer's place, and what the buyer may do. The buyer keeps it, so Spillway stores nothing. */
export interface Pass {
  saleId: string;
  buyerId: string;
  arrivedAt: number;
  /** Each is made of letters, digits, `-` and `_`. */
  grants: readonly string[];
}

const PLACE = 'room-';

/** Only with this grant is a pass's time of arrival a place in the sale's room. */
export const placeGrant = ({ roomMadeAt }: Pick<Sale, 'roomMadeAt'>): string => `${PLACE}${roomMadeAt}`;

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

  async open(given: string, sale: Sale, buyerId: string): Promise<Pass | Refusal> {
    const text = await this.#signer.verify(given);
    if (text === undefined) return invalid('This pass was altered, or its key has been revoked.');
    const [saleId, buyer, arrivedAt, ...grants] = text.split('.');
    if (saleId !== sale.id) return invalid('This pass is for another sale.');
    if (buyer !== encodeId(buyerId)) return invalid('This pass belongs to another buyer.');
    if (sale.roomMadeAt !== undefined && grants.some((each) => each.startsWith(PLACE) && each !== placeGrant(sale))) {
      return invalid('This pass is for an earlier sale with the same id.');
    }
    return { saleId, buyerId, arrivedAt: Number(arrivedAt), grants };
  }
}
