// Which words go with a state. The screen and the live region both take them from here.
import type { Order, Place } from '../../src/client/index.ts';
import { buyable } from '../../src/sale/add-ons.ts';
import type { Goods } from './buyer-state.ts';
import { awaitsDraw, hasOpenLine, type Item, itemOf, placeInLine, wouldBeSkipped } from './rules.ts';
import type { Scene } from './scene.ts';
import { nextOpening, phaseOfItem } from './slots.ts';
import type { Words } from './words/en.ts';

/** How the sale stands, or those of its items that a widget is for. */
export function headline(scene: Scene, items: readonly Item[] = scene.sale.items): keyof Words['phase'] {
  const { sale, phase } = scene;
  const live = items.filter((item) => phaseOfItem(scene, item) !== 'ended');
  if (live.length === 0) return 'ended';
  const started = live.filter((item) => phaseOfItem(scene, item) !== 'scheduled');
  if (started.length === 0) return 'scheduled';
  if (phase !== 'open') return phase;
  if (awaitsDraw(sale)) return 'entering';
  // What an add-on requires may be outside a widget's own items.
  const stocked = sale.items.filter((item) => !item.soldOut && phaseOfItem(scene, item) !== 'ended');
  const anyToBuy = (among: readonly Item[]): boolean => {
    const skus = new Set(buyable(among).map(({ sku }) => sku));
    return items.some(({ sku }) => skus.has(sku));
  };
  if (anyToBuy(stocked.filter((item) => phaseOfItem(scene, item) !== 'scheduled'))) return 'open';
  return anyToBuy(stocked) ? 'scheduled' : 'soldOut';
}

export interface Milestone {
  label: string;
  time: string;
}

/** What to count down to, if anything. */
export function milestone(scene: Scene, items: readonly Item[] = scene.sale.items): Milestone | undefined {
  const { sale, phase, say } = scene;
  const stage = headline(scene, items);
  if (stage === 'scheduled') {
    const time = nextOpening(scene, items) ?? sale.startsAt;
    if (sale.presaleStartsAt && time === sale.startsAt) return { label: say.until.presale, time: sale.presaleStartsAt };
    return { label: phase === 'open' && items.length > 1 ? say.until.nextSlot : say.until.start, time };
  }
  if (stage === 'presale') return { label: say.until.everyone, time: sale.startsAt };
  if (phase === 'review' && sale.drawAt) return { label: say.until.drawHeld, time: sale.drawAt };
  if (phase !== 'open' || stage === 'ended') return undefined;
  if (awaitsDraw(sale) && sale.drawAt) return { label: say.until.draw, time: sale.entriesCloseAt ?? sale.drawAt };
  return { label: say.until.end, time: sale.endsAt };
}

export function orderStage({ feed, sale }: Scene, { status, payBy, payments }: Order): keyof Words['order'] {
  if (status === 'PAID' && !sale.requirePayment && payments.length === 0) return 'CONFIRMED';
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
  if (status === 'SERVED' || status === 'LEFT' || status === 'REMOVED') return status;
  if (!placeInLine(scene)) {
    if (awaitsDraw(sale)) return 'CALLED_OFF';
    if (receipt) return 'NOT_DRAWN';
    if (sale.lineClosesAt && !hasOpenLine(sale)) return 'LINE_CLOSED';
    return sale.slots && phase !== 'ended' ? 'SLOT_CLOSED' : 'CLOSED';
  }
  if (wouldBeSkipped(scene)) return buyer.lapsesLeft === 0 ? 'LAPSED' : 'SKIPPED';
  if (status === 'ENTERED' && (phase === 'drawing' || !awaitsDraw(sale))) return 'DRAWING';
  if (status === 'ENTERED' && !sale.requirePayment) return 'ENTERED_NO_PAYMENT';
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
  const good = ['PAID', 'CONFIRMED', 'WON', 'SERVED', 'ENTERED', 'ENTERED_NO_PAYMENT', 'WAITING'];
  return good.includes(stage) ? 'good' : 'plain';
}

export const titleOf = ({ sale }: Scene, sku: string): string => itemOf(sale, sku)?.title ?? sku;

export const goodsText = (scene: Scene, lines: readonly Goods[]): string =>
  lines.map(({ sku, quantity }) => `${titleOf(scene, sku)} × ${quantity}`).join(', ');
