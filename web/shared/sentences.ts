// Which words go with a state. The screen and the live region both take them from here.
import type { Order, Place } from '../../src/client/index.ts';
import { awaitsDraw, itemOf, placeInLine, wouldBeSkipped } from './rules.ts';
import type { Scene } from './scene.ts';
import type { Words } from './words/en.ts';

export function headline({ sale, phase }: Scene): keyof Words['phase'] {
  if (phase !== 'open') return phase;
  if (awaitsDraw(sale)) return 'entering';
  return sale.items.every((item) => item.soldOut) ? 'soldOut' : 'open';
}

/** What to count down to, if anything. */
export function milestone({ sale, phase, say }: Scene): { label: string; time: string } | undefined {
  if (phase === 'scheduled' && sale.presaleStartsAt) return { label: say.until.presale, time: sale.presaleStartsAt };
  if (phase === 'scheduled') return { label: say.until.start, time: sale.startsAt };
  if (phase === 'presale') return { label: say.until.everyone, time: sale.startsAt };
  if (phase !== 'open') return undefined;
  if (awaitsDraw(sale) && sale.drawAt) return { label: say.until.draw, time: sale.drawAt };
  return { label: say.until.end, time: sale.endsAt };
}

export function orderStage({ feed }: Scene, { status, payBy }: Order): keyof Words['order'] {
  return status === 'UNPAID' && feed.now() >= Date.parse(payBy) ? 'OVERDUE' : status;
}

/** A heading and a hint. */
export function orderWords(scene: Scene, order: Order): readonly string[] {
  const { say, buyer } = scene;
  const stage = orderStage(scene, order);
  if (stage !== 'UNPAID') return say.order[stage];
  const [title = '', hint = ''] = say.order.UNPAID;
  const served = buyer.place?.receipt ? (say.place.SERVED[0] as string) : say.yourTurn;
  return [buyer.place?.id === order.id ? served : title, order.checkoutUrl ? hint : say.payAtShop];
}

export function placeStage(scene: Scene, { status, receipt }: Place): keyof Words['place'] {
  const { sale, phase, buyer } = scene;
  if (status === 'SERVED' || status === 'LEFT') return status;
  if (!placeInLine(scene)) {
    if (awaitsDraw(sale)) return 'CALLED_OFF';
    return receipt ? 'NOT_DRAWN' : 'CLOSED';
  }
  if (wouldBeSkipped(scene)) return buyer.lapsesLeft === 0 ? 'LAPSED' : 'SKIPPED';
  if (status === 'ENTERED' && (phase === 'drawing' || !awaitsDraw(sale))) return 'DRAWING';
  return status === 'WAITING' && receipt ? 'LOST' : status;
}

/** The place that has a card of its own. Once it is an order, the order's card tells the rest. */
export function shownPlace({ buyer: { place, orders, spotlight } }: Scene): Place | undefined {
  if (!place || orders.some(({ id }) => id === place.id)) return undefined;
  return place.status === 'LEFT' && spotlight?.id !== place.id ? undefined : place;
}

export type Tone = 'urgent' | 'good' | 'plain';

export function toneOf(stage: keyof Words['order'] | keyof Words['place']): Tone {
  if (['UNPAID', 'REFUND_DUE', 'SKIPPED', 'LAPSED'].includes(stage)) return 'urgent';
  return ['PAID', 'WON', 'SERVED', 'ENTERED', 'WAITING'].includes(stage) ? 'good' : 'plain';
}

export const titleOf = ({ sale }: Scene, sku: string): string => itemOf(sale, sku)?.title ?? sku;
