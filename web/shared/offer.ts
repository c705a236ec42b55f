import { basketFault, basketOf, unopenedItem } from './basket.ts';
import type { Phase } from './buyer-state.ts';
import { allowance, awaitsDraw, awaitsTurn, blockingOrder, type Item, isForLine, isWaiting } from './rules.ts';
import type { Scene } from './scene.ts';
import { phaseOfItem } from './slots.ts';

/** What a button says and does. Without `action` it is disabled. */
export interface Offer {
  label: string;
  action?: 'signIn' | 'code' | 'buy' | 'join' | 'add' | 'remove' | undefined;
  /** For a disabled button: the deed that it has just done. More taps on it must not start a different one. */
  did?: string;
  /** The largest quantity, if one is to be picked. */
  most?: number;
  /** The id of the order after which the buyer may ask for more. */
  moreAfter?: string | undefined;
}

/** The sale limits each person by a claim that this login does not have. */
export const lacksClaim = ({ sale, visit }: Scene): boolean =>
  visit !== undefined && (sale.limitBy ?? []).some((claim) => !visit.login.claims.includes(claim));

export const isShutOut = (scene: Scene): boolean =>
  !!(scene.buyer.barred || scene.buyer.turnedAway) || scene.buyer.lapsesLeft === 0 || lacksClaim(scene);

/** With `toBasket`, the button puts its item in the basket rather than buying it. */
export function offerOf(scene: Scene, item: Item, toBasket = false): Offer {
  const { sale, visit, buyer, say, signIn } = scene;
  const phase = phaseOfItem(scene, item);
  const forLine = isForLine(sale, item);
  const draw = awaitsDraw(sale);
  const adds = toBasket && !forLine;
  const basket = adds ? basketOf(buyer) : [];
  const others = basket.filter(({ sku }) => sku !== item.sku);
  const allowed = allowance(sale, item, buyer, others);
  // The quantity can be picked during the countdown, so that one tap is all that is left.
  const most = forLine ? allowed : Math.min(allowed, item.available ?? allowed);

  if (buyer.busy?.about === item.sku) return { label: say.working, did: buyer.busy.action };
  if (phase === 'ended' || phase === 'review' || phase === 'drawing') return { label: say.phase[phase] };
  if (others.length < basket.length && !item.soldOut)
    return buyer.busy ? { label: say.basket.added, did: 'add' } : { label: say.basket.added, action: 'remove', most };
  const order = visit && blockingOrder(buyer, item.sku);
  if (order) {
    const label = order.status === 'PAID' ? say.bought : say.reserved;
    return { label, did: 'order', moreAfter: most > 0 ? order.id : undefined };
  }
  if (item.soldOut && !forLine) return { label: say.phase.soldOut };
  if (item.requires && !adds) return { label: say.basket.addOn };
  if (!visit) return { label: forLine ? say.signInToJoin : say.signInToBuy, action: signIn && 'signIn' };
  if (isShutOut(scene) || (forLine && buyer.place?.status === 'REMOVED')) return { label: say.unavailable };
  if (forLine && isWaiting(buyer.place)) {
    if (buyer.place.skus.includes(item.sku)) return { label: draw ? say.entered : say.onWaitlist, did: 'join' };
    return { label: draw ? say.notChosen : say.phase.soldOut };
  }
  if (forLine && buyer.joinAtTurn) {
    if (buyer.joinAtTurn.skus.includes(item.sku)) return { label: say.room.joining, did: 'join' };
    return { label: draw ? say.notChosen : say.phase.soldOut };
  }
  if (allowed === 0) return { label: say.limitReached };
  if (item.codeOnly && !buyer.hasCode) return { label: say.code.enter, action: 'code' };
  if (adds && draw) return { label: say.notOpen };
  if (adds && others.length >= (sale.linesPerOrder ?? 1)) return { label: say.basket.full };
  if (adds) return { label: say.basket.add, action: buyer.busy ? undefined : 'add', most };
  const closed = closedLabel(scene, phase);
  if (closed) return { label: closed, most };
  if (forLine) return { label: draw ? say.enterDraw : say.joinWaitlist, action: buyer.busy ? undefined : 'join', most };
  if (buyer.asking && 'sku' in buyer.asking && buyer.asking.sku === item.sku)
    return { label: say.confirmBelow, did: 'buy' };
  return { ...purchaseOffer(scene), most };
}

/** The button that buys the basket. */
export function basketOffer(scene: Scene): Offer {
  const { phase, visit, buyer, say, signIn } = scene;
  if (buyer.busy?.lines) return { label: say.working, did: 'buy' };
  if (phase === 'ended') return { label: say.phase.ended };
  if (!visit) return { label: say.signInToBuy, action: signIn && 'signIn' };
  if (isShutOut(scene)) return { label: say.unavailable };
  if (buyer.asking && 'lines' in buyer.asking) return { label: say.confirmBelow, did: 'buy' };
  const closed = closedLabel(scene, unopenedItem(scene) ? 'scheduled' : phase);
  if (closed) return { label: closed };
  const offer = purchaseOffer(scene);
  return basketOf(buyer).length === 0 || basketFault(scene) ? { label: offer.label } : offer;
}

function closedLabel({ buyer, say }: Scene, phase: Phase): string | undefined {
  if (phase === 'paused') return say.phase.paused;
  const mustWait = buyer.mustWait || buyer.turn?.stage === 'early' || buyer.turn?.stage === 'closed';
  return phase === 'scheduled' || (phase === 'presale' && mustWait) ? say.notOpen : undefined;
}

function purchaseOffer({ sale, buyer, say }: Scene): Offer {
  if (awaitsTurn(sale, buyer)) return { label: buyer.turn ? say.room.notYet : say.preparing };
  if (!buyer.token) return { label: buyer.failing.includes('token') ? say.reconnecting : say.preparing };
  return { label: say.buy, action: buyer.busy ? undefined : 'buy' };
}
