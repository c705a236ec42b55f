import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { basketOf, basketRemark, basketTotal } from '../basket.ts';
import { formatMoney } from '../format.ts';
import { basketOffer } from '../offer.ts';
import { itemOf } from '../rules.ts';
import { useScene } from '../scene.ts';
import { titleOf } from '../sentences.ts';
import { Button } from './controls.tsx';

export function BasketButton(): VNode {
  const scene = useScene();
  const { visit, buyer, say } = scene;
  const { label, action, did } = basketOffer(scene);
  const onPress = action === 'signIn' ? scene.signIn : action && (() => visit?.buy({ lines: basketOf(buyer) }));
  return (
    <Button label={`${label}: ${say.basket.title}`} means={did ?? action} onPress={onPress}>
      {label}
    </Button>
  );
}

/** Its button comes before its lines, so that it stays in place when they go. */
export function BasketCard(): VNode {
  const scene = useScene();
  const { sale, visit, buyer, say, locale } = scene;
  const panel = useRef<HTMLElement>(null);
  const lines = basketOf(buyer);
  const remark = basketRemark(scene);
  const remove = (sku: string): void => {
    panel.current?.focus({ preventScroll: true });
    visit?.putInBasket(sku, 0);
  };
  return (
    <section class="basket" part="basket" ref={panel} tabIndex={-1}>
      <header class="figure">
        <h2>{say.basket.title}</h2> <b>{basketTotal(scene)}</b>
      </header>
      <div class="row">
        <BasketButton />
      </div>
      <ul>
        {lines.map(({ sku, quantity }) => (
          <li key={sku}>
            <span class="goods">
              <bdi>{titleOf(scene, sku)}</bdi> × {quantity}
            </span>
            {formatMoney(quantity * (itemOf(sale, sku)?.price ?? 0), sale.currency, locale)}
            <Button
              kind="icon"
              label={say.remove(titleOf(scene, sku))}
              onPress={buyer.busy ? undefined : () => remove(sku)}
            >
              ×
            </Button>
          </li>
        ))}
      </ul>
      <p class={remark ? 'remark' : 'advice'}>{remark ?? (lines.length > 0 ? say.basket.hint : say.basket.empty)}</p>
    </section>
  );
}
