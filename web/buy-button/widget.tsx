import type { VNode } from 'preact';
import { companionsOf } from '../shared/basket.ts';
import { SEVERAL } from '../shared/buyer-state.ts';
import { deedMessage, loginMessage, type Message, obstacles } from '../shared/messages.ts';
import { basketOffer, type Offer, offerOf } from '../shared/offer.ts';
import { Action } from '../shared/parts/action.tsx';
import { Announcer } from '../shared/parts/announcer.tsx';
import { Answers } from '../shared/parts/answers.tsx';
import { BasketCard } from '../shared/parts/basket-card.tsx';
import { CodeEntry } from '../shared/parts/code-entry.tsx';
import { Orders } from '../shared/parts/order-card.tsx';
import { Papers } from '../shared/parts/papers.tsx';
import { PlaceCard } from '../shared/parts/place-card.tsx';
import { RoomPanel } from '../shared/parts/room-panel.tsx';
import { Timer } from '../shared/parts/time.tsx';
import { roomView } from '../shared/room.ts';
import { awaitsDraw, hasItem, type Item } from '../shared/rules.ts';
import { type Scene, useScene } from '../shared/scene.ts';
import { headline, milestone } from '../shared/sentences.ts';

/** One item's button. The line above it never changes its height, and whatever comes and goes is below it. */
export function Widget({ item }: { item: Item }): VNode {
  const scene = useScene();
  const { buyer } = scene;
  const orders = buyer.orders.filter((order) => hasItem(order, item.sku));
  const room = roomView(scene, [item]);
  const subjects = [...subjectsOf(scene, item), ...orders.map(({ id }) => id)];
  return (
    <>
      <Above items={[item]} />
      <Action item={item} />
      <AddOnNote item={item} />
      <CodeEntry />
      {room && <RoomPanel view={room} />}
      <Remarks messages={[...deedAbout(scene, subjects), ...standingMessages(scene, offerOf(scene, item))]} />
      <Orders orders={orders} />
      {buyer.place?.skus.includes(item.sku) && <PlaceCard />}
      <Papers sku={item.sku} />
      <Announcer sku={item.sku} />
    </>
  );
}

/** A button that puts its item in the basket. The basket's widget tells the rest, so that a page says it only once. */
export function AddWidget({ item }: { item: Item }): VNode {
  const scene = useScene();
  return (
    <>
      <Above items={[item]} />
      <Action item={item} toBasket />
      <AddOnNote item={item} />
      {item.codeOnly && <CodeEntry />}
      <Remarks messages={deedAbout(scene, subjectsOf(scene, item))} />
      {scene.buyer.place?.skus.includes(item.sku) && <PlaceCard />}
    </>
  );
}

/** The basket, and all the buyer's orders. */
export function BasketWidget(): VNode {
  const scene = useScene();
  const { orders } = scene.buyer;
  const room = roomView(scene);
  const deed = deedAbout(scene, [SEVERAL, ...orders.map(({ id }) => id)]);
  return (
    <>
      <Above items={scene.sale.items} />
      <BasketCard />
      <CodeEntry />
      {room && <RoomPanel view={room} />}
      <Remarks messages={[...deed, ...standingMessages(scene, basketOffer(scene))]} />
      <Orders orders={orders} />
      <Papers />
      <Announcer />
    </>
  );
}

function Above({ items }: { items: readonly Item[] }): VNode {
  const scene = useScene();
  const stage = headline(scene, items);
  const counts = stage === 'scheduled' || stage === 'presale' || awaitsDraw(scene.sale);
  const next = counts ? milestone(scene, items) : undefined;
  return <div class="above">{next ? <Timer {...next} /> : scene.say.phase[stage]}</div>;
}

function AddOnNote({ item }: { item: Item }): VNode | null {
  const scene = useScene();
  return item.requires ? <p class="advice">{scene.say.basket.onlyWith(companionsOf(scene, item))}</p> : null;
}

function Remarks({ messages }: { messages: readonly Message[] }): VNode {
  return (
    <>
      {messages.map(({ text, answers }) => (
        <div class="remark" key={text}>
          <p class="message">{text}</p>
          <Answers answers={answers} />
        </div>
      ))}
    </>
  );
}

/** A widget whose sale or item is not known yet, or does not exist. */
export function Placeholder({ label, problem }: { label: string; problem: string | undefined }): VNode {
  return (
    <>
      <div class="above" />
      <p class="button placeholder" part="button">
        {label}
      </p>
      {problem && <p class="remark">{problem}</p>}
    </>
  );
}

/** An item's SKU, and the id of the buyer's place for it. */
const subjectsOf = ({ buyer: { place } }: Scene, { sku }: Item): string[] =>
  place?.skus.includes(sku) ? [sku, place.id] : [sku];

function deedAbout(scene: Scene, subjects: readonly string[]): Message[] {
  const deed = deedMessage(scene);
  return deed && subjects.includes(deed.about) ? [deed] : [];
}

/** What is wrong with the login, and what else stands in the buyer's way. `offer` is that of the widget's button. */
function standingMessages(scene: Scene, offer: Offer): Message[] {
  const { visit, say } = scene;
  const login = loginMessage(scene);
  // A winner must be able to sign in when the item has sold out too, and its button no longer offers that.
  const buttonSignsIn = offer.action === 'signIn';
  const signedOut: Message | undefined =
    visit || buttonSignsIn ? undefined : { text: say.dock.signedOut, answers: ['signIn'] };
  return [
    login ? { ...login, answers: buttonSignsIn ? [] : login.answers } : signedOut,
    ...obstacles(scene).filter(({ answers }) => !answers.includes('dropChoices')),
  ].filter((each) => !!each);
}
