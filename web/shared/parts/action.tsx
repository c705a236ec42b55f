import type { VNode } from 'preact';
import { LIMITS } from '../../../src/sale/limits.ts';
import { offerOf } from '../offer.ts';
import { awaitsDraw, type Item, isForLine } from '../rules.ts';
import { useScene } from '../scene.ts';
import { Button, Remark, useQuantity } from './controls.tsx';

/** An item's button. With `ranked`, it adds the item to the buyer's choices rather than joining the line at once. */
export function Action({ item, ranked = false }: { item: Item; ranked?: boolean }): VNode {
  const scene = useScene();
  const { sale, visit, buyer, say } = scene;
  const { sku } = item;
  const { label, action, most = 1 } = offerOf(scene, item);
  const choosing = ranked && isForLine(sale, item);
  const [quantity, picker] = useQuantity(choosing ? 1 : most);
  const presses = {
    signIn: scene.signIn,
    buy: () => visit?.buy(sku, quantity),
    join: () => visit?.join(sku, [sku], quantity),
  };

  let button = { text: label, onPress: action && presses[action], pressed: undefined as boolean | undefined };
  if (choosing && action === 'join') {
    const rank = buyer.choices.indexOf(sku) + 1;
    const toggled = rank > 0 ? buyer.choices.filter((each) => each !== sku) : [...buyer.choices, sku];
    button = {
      text: rank > 0 ? say.choice(rank) : awaitsDraw(sale) ? say.addChoice : say.addToWaitlist,
      onPress: toggled.length > LIMITS.skusPerPlace ? undefined : () => visit?.choose(toggled),
      pressed: rank > 0,
    };
  }
  return (
    <div class="action">
      <Remark about={sku} />
      <div class="row">
        {picker}
        <Button
          key="main"
          kind={button.pressed === undefined ? 'solid' : 'outline'}
          label={`${button.text}: ${item.title}`}
          pressed={button.pressed}
          onPress={button.onPress}
        >
          {button.text}
        </Button>
      </div>
    </div>
  );
}
