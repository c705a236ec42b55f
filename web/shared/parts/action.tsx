import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { LIMITS } from '../../../src/sale/limits.ts';
import { offerOf } from '../offer.ts';
import { awaitsDraw, chosenItems, type Item, isForLine, limitOf } from '../rules.ts';
import { useScene } from '../scene.ts';
import { Button, useQuantity } from './controls.tsx';

/**
 * An item's button. With `ranked`, it adds the item to the buyer's choices rather than joining the line at once.
 * The size and position of its parts do not depend on the stock, the time or the buyer.
 */
export function Action({ item, ranked = false }: { item: Item; ranked?: boolean }): VNode {
  const scene = useScene();
  const { sale, visit, say } = scene;
  const { sku } = item;
  const row = useRef<HTMLDivElement>(null);
  const { label, action, did, most, moreAfter } = offerOf(scene, item);
  const choosing = ranked && isForLine(sale, item);
  const [quantity, picker] = useQuantity(choosing ? undefined : most);
  const presses = {
    signIn: scene.signIn,
    buy: () => visit?.buy({ sku, quantity }),
    join: () => visit?.join(sku, [sku], quantity),
  };

  let main = { text: label, means: did ?? action, onPress: action && presses[action] };
  let pressed: boolean | undefined;
  if (choosing && action === 'join') {
    const chosen = chosenItems(scene).map((each) => each.sku);
    const rank = chosen.indexOf(sku) + 1;
    const toggled = rank > 0 ? chosen.filter((each) => each !== sku) : [...chosen, sku];
    pressed = rank > 0;
    main = {
      text: rank > 0 ? say.choice(rank) : awaitsDraw(sale) ? say.addChoice : say.addToWaitlist,
      means: rank > 0 ? 'unchoose' : 'choose',
      onPress: toggled.length > LIMITS.skusPerPlace ? undefined : () => visit?.choose(toggled),
    };
  }
  const orderMore = (orderId: string): void => {
    visit?.wantMoreAfter(orderId);
    (row.current?.lastElementChild as HTMLElement | null)?.focus();
  };
  return (
    <div class="action row" ref={row}>
      {limitOf(sale, item) > 1 && !(ranked && awaitsDraw(sale)) && (
        <div class="beside">
          {moreAfter === undefined ? (
            picker
          ) : (
            <Button kind="outline" label={`${say.orderMore}: ${item.title}`} onPress={() => orderMore(moreAfter)}>
              {say.orderMore}
            </Button>
          )}
        </div>
      )}
      <Button
        key="main"
        kind={pressed === undefined ? 'solid' : 'outline'}
        label={`${main.text}: ${item.title}`}
        pressed={pressed}
        means={main.means}
        onPress={main.onPress}
      >
        {main.text}
      </Button>
    </div>
  );
}
