import { allowance, awaitsDraw, blockingOrder, type Item, isForLine, isWaiting } from './rules.ts';
import type { Scene } from './scene.ts';

/** What an item's button says and does. Without `action` it is disabled. */
export interface Offer {
  label: string;
  action?: 'signIn' | 'buy' | 'join' | undefined;
  /** For a disabled button: the deed that it has just done. More taps on it must not start a different one. */
  did?: string;
  /** The largest quantity, if one is to be picked. */
  most?: number;
  /** The id of the order after which the buyer may ask for more. */
  moreAfter?: string | undefined;
}

export function offerOf({ sale, phase, visit, buyer, say, signIn }: Scene, item: Item): Offer {
  const forLine = isForLine(sale, item);
  const draw = awaitsDraw(sale);
  const allowed = allowance(sale, item, buyer);
  // The quantity can be picked during the countdown, so that one tap is all that is left.
  const most = forLine ? allowed : Math.min(allowed, item.available ?? allowed);

  if (buyer.busy?.about === item.sku) return { label: say.working, did: buyer.busy.action };
  if (phase === 'ended' || phase === 'drawing') return { label: say.phase[phase] };
  const order = visit && blockingOrder(buyer, item.sku);
  if (order) {
    const label = order.status === 'PAID' ? say.bought : say.reserved;
    return { label, did: 'order', moreAfter: most > 0 ? order.id : undefined };
  }
  if (item.soldOut && !forLine) return { label: say.phase.soldOut };
  if (!visit) return { label: forLine ? say.signInToJoin : say.signInToBuy, action: signIn && 'signIn' };
  if (buyer.barred || buyer.lapsesLeft === 0) return { label: say.unavailable };
  if (forLine && isWaiting(buyer.place)) {
    if (buyer.place.skus.includes(item.sku)) return { label: draw ? say.entered : say.onWaitlist, did: 'join' };
    return { label: draw ? say.notChosen : say.phase.soldOut };
  }
  if (allowed === 0) return { label: say.limitReached };
  if (phase === 'paused') return { label: say.phase.paused, most };
  if (phase === 'scheduled' || (phase === 'presale' && buyer.mustWait)) return { label: say.notOpen, most };
  if (forLine) return { label: draw ? say.enterDraw : say.joinWaitlist, action: buyer.busy ? undefined : 'join', most };
  if (buyer.asking?.sku === item.sku) return { label: say.confirmBelow, did: 'buy' };
  if (!buyer.token) return { label: buyer.failing.includes('token') ? say.reconnecting : say.preparing, most };
  return { label: say.buy, action: buyer.busy ? undefined : 'buy', most };
}
