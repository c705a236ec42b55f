// What the buyer must be told now. Every message is derived from the present state, so none can go stale.
import type { Notice } from './buyer-state.ts';
import { choicesMissed, itemOf } from './rules.ts';
import type { Scene } from './scene.ts';
import type { Words } from './words/en.ts';

/** A login should outlast the opening by this long, for the rush and its retries. */
const LOGIN_MARGIN_MS = 60_000;

export type Answer = keyof Words['answer'];

export interface Message {
  text: string;
  /** The buttons that go with it. */
  answers: readonly Answer[];
}

const message = (text: string, ...answers: Answer[]): Message => ({ text, answers });

/** How the buyer's last deed is going. `about` is that deed's SKU, order or place. */
export function deedMessage(scene: Scene): (Message & { about: string }) | undefined {
  const { say } = scene;
  const { busy, asking, notice } = scene.buyer;
  if (busy?.slow)
    return { ...(busy.action === 'buy' ? message(say.stillBuying, 'stop') : message(say.slow)), about: busy.about };
  if (asking) return { ...message(say.costsTurn, 'buyAnyway', 'keepTurn'), about: asking.sku };
  return notice && { ...message(noticeText(scene, notice), 'dismiss'), about: notice.about };
}

function noticeText({ sale, say }: Scene, { code, about, quantity = 1, allowance, limit }: Notice): string {
  const item = itemOf(sale, about);
  if (code === 'sold_out' && item?.soldOut === false && quantity > 1) {
    return item.available !== undefined && item.available < quantity ? say.onlyLeft(item.available) : say.tooFewLeft;
  }
  if (code === 'limit_reached' && limit === 'lapses') return say.noLapsesLeft;
  if (code === 'limit_reached' && allowance) return say.onlyAllowed(allowance);
  if (code === 'limit_reached' && limit === 'item') return say.itemLimitReached;
  return (say.refusal as Record<string, string>)[code] ?? say.failed;
}

/** Why the buyer cannot take part with this login. */
export function loginMessage({ buyer, badLogin, signIn, say }: Scene): Message | undefined {
  if (buyer.barred === 'blocked') return message(say.refusal.blocked);
  if (!buyer.barred && !badLogin) return undefined;
  if (!signIn) return message(say.signInAgainAtShop);
  return message(badLogin ? say.badLogin : say.refusal.unauthenticated, 'signIn');
}

/** What else stands in the buyer's way, the most pressing first. */
export function obstacles(scene: Scene): Message[] {
  const { sale, phase, buyer, visit, offline, signIn, say } = scene;
  const missed = choicesMissed(scene);
  const opensAt = phase === 'scheduled' || phase === 'presale' ? Date.parse(sale.startsAt) : Number.NaN;
  const expiresEarly = visit !== undefined && visit.login.expiresAt < opensAt + LOGIN_MARGIN_MS;
  const noToken = buyer.failing.includes('token') && !buyer.token && phase !== 'ended';
  return [
    offline && message(say.offline, 'retry'),
    !offline && buyer.failing.some((reading) => reading !== 'token') && message(say.noOrders, 'retry'),
    !offline && noToken && message(say.noToken, 'retry'),
    missed && message(say.missed[missed], 'dropChoices'),
    expiresEarly && (signIn ? message(say.expiresEarly, 'signIn') : message(say.expiresEarly)),
    visit && buyer.lapsesLeft === 0 && phase !== 'ended' && message(say.noLapsesLeft),
  ].filter((each) => !!each);
}

/** The warning for an unpaid order, if losing it would be the buyer's last lapse. */
export const lapseWarning = ({ buyer, phase, say }: Scene): string | undefined =>
  buyer.lapsesLeft === 1 && phase !== 'ended' ? say.lastLapse : undefined;
