import type { VNode } from 'preact';
import { Action } from '../shared/parts/action.tsx';
import { Announcer } from '../shared/parts/announcer.tsx';
import { Orders } from '../shared/parts/order-card.tsx';
import { PlaceCard } from '../shared/parts/place-card.tsx';
import { Timer } from '../shared/parts/time.tsx';
import { awaitsDraw, type Item } from '../shared/rules.ts';
import { useScene } from '../shared/scene.ts';
import { milestone } from '../shared/sentences.ts';

/** One item's button, and what came of pressing it. The shop's page shows the item itself. */
export function Widget({ item }: { item: Item }): VNode {
  const scene = useScene();
  const { sale, phase, buyer, say } = scene;
  const next = phase !== 'open' || awaitsDraw(sale) ? milestone(scene) : undefined;
  return (
    <>
      {next && <Timer {...next} />}
      {buyer.barred && <p class="remark">{say.refusal[buyer.barred]}</p>}
      <Action item={item} />
      <Orders orders={buyer.orders.filter(({ sku }) => sku === item.sku)} />
      {buyer.place?.skus.includes(item.sku) && <PlaceCard place={buyer.place} />}
      <Announcer sku={item.sku} />
    </>
  );
}
