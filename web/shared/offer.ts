import { allowance, awaitsDraw, type Item, isForLine, isWaiting } from './rules.ts';
import type { Scene } from './scene.ts';

/** What an item's button says and does. Without `action` it is disabled. */
export interface Offer {
  label: string;
  action?: 'signIn' | 'buy' | 'join' | undefined;
  /** The largest quantity, if one is to be picked. */
  most?: number;
}

export function offerOf({ sale, phase, visit, buyer, say, signIn }: Scene, item: Item): Offer {
  const forLine = isForLine(sale, item);
  const draw = awaitsDraw(sale);
  if (buyer.busy?.about === item.sku) return { label: say.working };
  if (phase === 'ended' || phase === 'drawing') return { label: say.phase[phase] };
  if (item.soldOut && !forLine) return { label: say.phase.soldOut };
  if (!visit) return { label: forLine ? say.signInToJoin : say.signInToBuy, action: signIn && 'signIn' };
  if (buyer.barred) return { label: say.unavailable };
  if (forLine && isWaiting(buyer.place)) {
    if (buyer.place.skus.includes(item.sku)) return { label: draw ? say.entered : say.onWaitlist };
    return { label: draw ? say.notChosen : say.phase.soldOut };
  }
  const allowed = allowance(sale, item, buyer.orders);
  if (allowed === 0) return { label: say.limitReached };

  // The quantity can be picked during the countdown, so that one click is all that is left.
  const most = forLine ? allowed : Math.min(allowed, item.available ?? allowed);
  if (phase === 'paused') return { label: say.phase.paused, most };
  if (phase === 'scheduled' || (phase === 'presale' && buyer.mustWait)) return { label: say.notOpen, most };
  if (forLine) return { label: draw ? say.enterDraw : say.joinWaitlist, action: buyer.busy ? undefined : 'join', most };
  if (!buyer.token) return { label: say.preparing, most };
  return { label: say.buy, action: buyer.busy ? undefined : 'buy', most };
}
