// Which words go with a state. The screen and the live region both take them from here.
import type { Order, Place } from '../../src/client/index.ts';
import { awaitsDraw } from './rules.ts';
import type { Scene } from './scene.ts';
import type { Notice } from './visit.ts';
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

export function noticeText(say: Words, { code, allowance, available }: Notice): string {
  if (code === 'sold_out' && available) return say.onlyLeft(available);
  if (code === 'limit_reached' && allowance) return say.onlyAllowed(allowance);
  return (say.refusal as Record<string, string>)[code] ?? say.failed;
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

export function placeStage({ phase }: Scene, { status, receipt }: Place): keyof Words['place'] {
  if (status === 'ENTERED' && phase === 'drawing') return 'DRAWING';
  return status === 'WAITING' && receipt ? 'LOST' : status;
}

export const titleOf = ({ sale }: Scene, sku: string): string =>
  sale.items.find((item) => item.sku === sku)?.title ?? sku;
