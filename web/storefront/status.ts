// The one thing that matters most to the buyer now. The dock shows it, and so does the tab's title.
import type { Order, Place } from '../../src/client/index.ts';
import { basketOf, basketRemark, basketTotal } from '../shared/basket.ts';
import { type Answer, deedMessage, lapseWarning, loginMessage, type Message, obstacles } from '../shared/messages.ts';
import { roomView } from '../shared/room.ts';
import { chosenItems, placeInLine, wouldBeSkipped } from '../shared/rules.ts';
import type { Scene } from '../shared/scene.ts';
import {
  goodsText,
  orderStage,
  orderWords,
  placeStage,
  shownPlace,
  type Tone,
  titleOf,
  toneOf,
} from '../shared/sentences.ts';

export interface Status {
  tone?: Tone;
  title?: string | undefined;
  /** One line that names the items. */
  goods?: string | undefined;
  text?: string | undefined;
  /** The order whose time is running out. */
  toPay?: Order | undefined;
  answers?: readonly Answer[];
  /** The label of the button that leads to the cards. */
  toCards?: string;
  /** It has the button that buys the basket. */
  buysBasket?: boolean;
}

export function statusOf(scene: Scene): Status {
  const urgent = deedMessage(scene) ?? loginMessage(scene);
  if (urgent) return { ...urgent, tone: 'urgent' };

  const [obstacle] = obstacles(scene);
  const { buyer } = scene;
  const toPay = orderToPay(scene);
  const basket = basketStatus(scene, obstacle);
  const choices = choicesStatus(scene);
  const [basketAt, choicesAt] = [(basket && buyer.basket?.at) ?? 0, (choices && buyer.choices?.at) ?? 0];
  if (toPay && Math.max(basketAt, choicesAt) <= Date.parse(toPay.createdAt)) {
    const warning = wouldBeSkipped(scene) ? scene.say.turnSkipped : lapseWarning(scene);
    return { ...orderStatus(scene, toPay), toPay, text: obstacle?.text ?? warning };
  }
  if (basket && basketAt >= choicesAt) return basket;
  if (obstacle) return { ...obstacle, tone: 'urgent' };
  if (choices) return choices;
  const room = scene.visit && roomView(scene);
  if (room)
    return { tone: room.tone, title: room.title, goods: room.summary, text: room.summary ? undefined : room.hint };

  const [order] = buyer.orders;
  const place = shownPlace(scene);
  if (place && (!order || placeInLine(scene) || place.joinedAt > order.createdAt)) return placeStatus(scene, place);
  return order ? orderStatus(scene, order) : idleStatus(scene);
}

/** A buyer who is in another tab must still see that an order is waiting, or that their turn has come. */
export function tabTitle(scene: Scene): string {
  const toPay = orderToPay(scene);
  const room = scene.visit && roomView(scene);
  const news = toPay ? orderWords(scene, toPay)[0] : room && ((room.stage === 'waiting' && room.summary) || room.title);
  return news ? `${news} · ${scene.sale.title}` : scene.sale.title;
}

const orderToPay = (scene: Scene): Order | undefined =>
  scene.buyer.orders.find((order) => orderStage(scene, order) === 'UNPAID');

function orderStatus(scene: Scene, order: Order): Status {
  const [title, text] = orderWords(scene, order);
  const goods = goodsText(scene, order.lines);
  return { tone: toneOf(orderStage(scene, order)), title, goods, text, toCards: scene.say.dock.details };
}

function placeStatus(scene: Scene, place: Place): Status {
  const stage = placeStage(scene, place);
  const [title, text] = scene.say.place[stage];
  const goods = place.won === undefined ? undefined : `${titleOf(scene, place.won)} × ${place.quantity}`;
  return { tone: toneOf(stage), title, goods, text, toCards: scene.say.dock.details };
}

/** An obstacle does not take its place, because the basket's button must stay at hand. */
function basketStatus(scene: Scene, obstacle: Message | undefined): Status | undefined {
  const { buyer, phase, say } = scene;
  if (!buyer.basket || phase === 'ended') return undefined;
  const room = roomView(scene);
  const trouble = obstacle?.text ?? basketRemark(scene);
  const total = `${say.basket.title} · ${basketTotal(scene)}`;
  const [title, usualText] = room?.stage === 'turn' ? [room.title, total] : [total, room?.summary ?? room?.title];
  const status: Status = {
    tone: trouble ? 'urgent' : (room?.tone ?? 'plain'),
    title,
    goods: trouble ? undefined : goodsText(scene, basketOf(buyer)),
    text: trouble ?? usualText,
    buysBasket: true,
  };
  return obstacle?.answers.length ? { ...status, answers: obstacle.answers } : { ...status, toCards: say.dock.details };
}

function choicesStatus(scene: Scene): Status | undefined {
  const { dock } = scene.say;
  const titles = chosenItems(scene).map(({ title }) => title);
  if (titles.length === 0) return undefined;
  return { tone: 'urgent', title: dock.unsent, goods: titles.join(' · '), toCards: dock.review };
}

function idleStatus({ phase, buyer, visit, signIn, say }: Scene): Status {
  if (!visit) return signIn ? { text: say.dock.signedOut, answers: ['signIn'] } : { text: say.signInAtShop };
  if (buyer.lapsesLeft === undefined) return { text: say.loading };
  return { text: phase === 'ended' ? say.dock.nothing : say.dock.ready };
}
