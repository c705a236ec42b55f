import type { Place } from '../../sale/line/place.ts';
import { drawCalledOff, type Sale } from '../../sale/model.ts';
import type { PlainReceipt, SignedReceipt } from './proof.ts';
import { ticketOf } from './shuffle.ts';
import type { DrawSigner } from './signer.ts';

type Entered = Pick<Place, 'id' | 'skus' | 'quantity' | 'joinedAt' | 'turn' | 'drawn'> & { status: string };

/**
 * For a place that is or was in the sale's draw. The sale must have been read before the place: a receipt that names
 * a head says that the place is in that head's list.
 */
export function receiptOf(sale: Sale, place: Entered, signer: DrawSigner): PlainReceipt | SignedReceipt | undefined {
  const { draw, terms } = sale;
  const { id, skus, quantity, status, drawn } = place;
  const removed = status === 'REMOVED' && drawn === null && place.joinedAt < (terms.drawAt ?? 0);
  const undrawn = status === 'CLOSED' ? drawCalledOff(sale) : status === 'WAITING' && place.turn === null;
  if (draw === undefined || !(drawn !== null || undrawn || removed)) return undefined;
  const plain = {
    saleId: sale.id,
    seedHash: draw.seedHash,
    ticket: ticketOf(id),
    skus,
    quantity,
    ...(removed && { removed }),
  };
  return draw.beacon ? signer.receipt(sale, draw.beacon, plain) : plain;
}
