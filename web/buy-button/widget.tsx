import type { VNode } from 'preact';
import { deedMessage, loginMessage, type Message, obstacles } from '../shared/messages.ts';
import { offerOf } from '../shared/offer.ts';
import { Action } from '../shared/parts/action.tsx';
import { Announcer } from '../shared/parts/announcer.tsx';
import { Answers } from '../shared/parts/answers.tsx';
import { Orders } from '../shared/parts/order-card.tsx';
import { Papers, PlaceCard } from '../shared/parts/place-card.tsx';
import { Timer } from '../shared/parts/time.tsx';
import { awaitsDraw, type Item } from '../shared/rules.ts';
import { type Scene, useScene } from '../shared/scene.ts';
import { headline, milestone } from '../shared/sentences.ts';

/** One item's button. The line above it never changes its height, and whatever comes and goes is below it. */
export function Widget({ item }: { item: Item }): VNode {
  const scene = useScene();
  const { sale, phase, buyer, say } = scene;
  const next = phase !== 'open' || awaitsDraw(sale) ? milestone(scene) : undefined;
  const stage = headline(scene);
  return (
    <>
      <div class="above">
        {next ? <Timer {...next} /> : say.phase[stage === 'open' && item.soldOut ? 'soldOut' : stage]}
      </div>
      <Action item={item} />
      {messagesFor(scene, item).map(({ text, answers }) => (
        <div class="remark" key={text}>
          <p class="message">{text}</p>
          <Answers answers={answers} />
        </div>
      ))}
      <Orders orders={buyer.orders.filter(({ sku }) => sku === item.sku)} />
      {buyer.place?.skus.includes(item.sku) && <PlaceCard />}
      <Papers />
      <Announcer sku={item.sku} />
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

function messagesFor(scene: Scene, item: Item): Message[] {
  const { buyer, visit, say } = scene;
  const { place, orders } = buyer;
  const deed = deedMessage(scene);
  const ours = [
    item.sku,
    place?.skus.includes(item.sku) && place.id,
    ...orders.map(({ id, sku }) => sku === item.sku && id),
  ];
  const login = loginMessage(scene);
  // A winner must be able to sign in when the item has sold out too, and its button no longer offers that.
  const buttonSignsIn = offerOf(scene, item).action === 'signIn';
  const signedOut: Message | undefined =
    visit || buttonSignsIn ? undefined : { text: say.dock.signedOut, answers: ['signIn'] };
  return [
    deed && ours.includes(deed.about) && deed,
    login ? { ...login, answers: buttonSignsIn ? [] : login.answers } : signedOut,
    ...obstacles(scene).filter(({ answers }) => !answers.includes('dropChoices')),
  ].filter((each) => !!each);
}
