import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { LIMITS } from '../../../src/sale/limits.ts';
import { basketOf } from '../basket.ts';
import { offerOf } from '../offer.ts';
import { awaitsDraw, chosenItems, type Item, isForLine, limitOf } from '../rules.ts';
import { useScene } from '../scene.ts';
import { askForCode } from './code-entry.tsx';
import { Button, useQuantity } from './controls.tsx';

interface ActionProps {
  item: Item;
  /** It adds the item to the buyer's choices rather than joining the line at once. */
  ranked?: boolean;
  /** It adds the item to the basket rather than buying it at once. */
  toBasket?: boolean;
}

/**
 * An item's button.
 * The size and position of its parts do not depend on the stock, the time or the buyer.
 */
export function Action({ item, ranked = false, toBasket = false }: ActionProps): VNode {
  const scene = useScene();
  const { sale, visit, buyer, say } = scene;
  const { sku } = item;
  const row = useRef<HTMLDivElement>(null);
  const { label, action, did, most, moreAfter } = offerOf(scene, item, toBasket);
  const choosing = ranked && isForLine(sale, item);
  const line = toBasket && !isForLine(sale, item) ? basketOf(buyer).find((each) => each.sku === sku) : undefined;
  const put = (units: number): void => visit?.putInBasket(sku, units);
  const [quantity, picker] = useQuantity(choosing ? undefined : most, line && { quantity: line.quantity, set: put });
  const presses = {
    signIn: scene.signIn,
    code: () => askForCode(row.current),
    buy: () => visit?.buy({ sku, quantity }),
    join: () => visit?.join(sku, [sku], quantity),
    add: () => put(quantity),
    remove: () => put(0),
  };

  let main = { text: label, means: did ?? action, onPress: action && presses[action] };
  let pressed = action === 'add' || action === 'remove' || did === 'add' ? line !== undefined : undefined;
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
