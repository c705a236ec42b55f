// What the buyer must be told now. Every message is derived from the present state, so none can go stale.
import { type Notice, SEVERAL } from './buyer-state.ts';
import { lacksClaim } from './offer.ts';
import { choicesMissed, itemOf } from './rules.ts';
import type { Scene } from './scene.ts';
import { titleOf } from './sentences.ts';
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
  const { busy, asking, notice, joinAtTurn } = scene.buyer;
  if (busy?.slow)
    return { ...(busy.action === 'buy' ? message(say.stillBuying, 'stop') : message(say.slow)), about: busy.about };
  if (asking)
    return { ...message(say.costsTurn, 'buyAnyway', 'keepTurn'), about: 'sku' in asking ? asking.sku : SEVERAL };
  if (notice) return { ...message(noticeText(scene, notice), 'dismiss'), about: notice.about };
  return joinAtTurn && { ...message(say.room.joinsAtTurn, 'dropJoin'), about: joinAtTurn.about };
}

function noticeText(scene: Scene, notice: Notice): string {
  const { code, sku, lines, limit } = notice;
  if (notice.action === 'reduce' && code === 'invalid_state') return scene.say.reduce.tooLate;
  if (!lines) return reasonOf(scene, notice);
  const say = scene.say.basket;
  if (sku === undefined) return code === 'sold_out' ? say.refused(say.someShort) : reasonOf(scene, notice);
  const title = titleOf(scene, sku);
  if (code === 'sold_out') return say.refused(itemOf(scene.sale, sku)?.soldOut ? say.soldOut(title) : say.short(title));
  const ofItem = ['not_started', 'ended', 'unknown_item', 'requires_item'].includes(code) || limit === 'item';
  return ofItem ? say.about(title, reasonOf(scene, notice)) : reasonOf(scene, notice);
}

function reasonOf(scene: Scene, { code, about, quantity = 1, allowance, limit }: Notice): string {
  const { sale, phase, say } = scene;
  const item = itemOf(sale, about);
  if (code === 'not_eligible' && lacksClaim(scene)) return say.lacksClaim;
  if (sale.slots && phase === 'open' && (code === 'not_started' || code === 'ended')) return say.slot[code];
  if (code === 'limit_reached' && limit === 'person')
    return `${say.sharedLimit} ${allowance ? say.onlyAllowed(allowance) : say.sharedLimitReached}`;
  if (code === 'sold_out' && item?.soldOut === false && quantity > 1) {
    return item.available !== undefined && item.available < quantity ? say.onlyLeft(item.available) : say.tooFewLeft;
  }
  if (code === 'not_eligible' && item?.codeOnly) return say.code.needed;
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
  const { failing, turn } = buyer;
  const noToken = (failing.includes('turn') ? !turn : failing.includes('token')) && !buyer.token && phase !== 'ended';
  const turnAt = turn?.stage === 'waiting' ? scene.feed.now() + (turn.waitSeconds ?? 0) * 1_000 : Number.NaN;
  const expiresInRoom = visit !== undefined && phase === 'open' && visit.login.expiresAt < turnAt + LOGIN_MARGIN_MS;
  const askToSignIn = (text: string): Message => (signIn ? message(text, 'signIn') : message(text));
  return [
    visit && buyer.codeTrouble && message(say.code.trouble[buyer.codeTrouble], 'dismiss'),
    phase !== 'ended' && lacksClaim(scene) && askToSignIn(say.lacksClaim),
    phase !== 'ended' && buyer.turnedAway && !lacksClaim(scene) && message(say.refusal.not_eligible),
    offline && message(say.offline, 'retry'),
    !offline && (failing.includes('orders') || failing.includes('place')) && message(say.noOrders, 'retry'),
    !offline && noToken && message(say.noToken, 'retry'),
    missed && message(say.missed[missed], 'dropChoices'),
    expiresEarly && askToSignIn(say.expiresEarly),
    expiresInRoom && askToSignIn(say.room.expires),
    visit && buyer.lapsesLeft === 0 && phase !== 'ended' && message(say.noLapsesLeft),
  ].filter((each) => !!each);
}

/** The warning for an unpaid order, if losing it would be the buyer's last lapse. */
export const lapseWarning = ({ buyer, phase, say }: Scene): string | undefined =>
  buyer.lapsesLeft === 1 && phase !== 'ended' ? say.lastLapse : undefined;
