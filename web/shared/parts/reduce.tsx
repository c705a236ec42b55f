import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Order } from '../../../src/client/index.ts';
import { sumOf } from '../../../src/sale/basket.ts';
import { reductionFault } from '../basket.ts';
import { formatMoney } from '../format.ts';
import { useScene } from '../scene.ts';
import { titleOf } from '../sentences.ts';
import { Button } from './controls.tsx';

/** Gives back a part of an unpaid order. As in `Confirm`, the first button stays in place and is the safe answer. */
export function Reduce({ order }: { order: Order }): VNode {
  const scene = useScene();
  const { visit, buyer, locale } = scene;
  const say = scene.say.reduce;
  const [draft, setDraft] = useState<Order['lines']>();
  const kept = (draft ?? []).filter(({ quantity }) => quantity > 0).map(({ sku, quantity }) => ({ sku, quantity }));
  const amount = sumOf({ lines: draft ?? [] }, ({ quantity, unitPrice }) => quantity * unitPrice);
  const fault = reductionFault(scene, order, kept);
  const ready = !fault && !buyer.busy && sumOf({ lines: kept }, ({ quantity }) => quantity) < order.quantity;
  return (
    <div class="reduce">
      <Button kind={draft ? 'outline' : 'quiet'} onPress={() => setDraft(draft ? undefined : order.lines)}>
        {draft ? say.no : say.ask}
      </Button>
      {draft?.map((line, index) => {
        const title = titleOf(scene, line.sku);
        const stepTo = (quantity: number): (() => void) | undefined =>
          quantity < 0 || quantity > (order.lines[index]?.quantity ?? 0)
            ? undefined
            : () => setDraft(draft.map((each) => (each === line ? { ...line, quantity } : each)));
        return (
          <div class="kept" key={line.sku}>
            <bdi>{title}</bdi>
            <Button kind="icon" label={`${scene.say.fewer}: ${title}`} onPress={stepTo(line.quantity - 1)}>
              −
            </Button>
            <output>{line.quantity}</output>
            <Button kind="icon" label={`${scene.say.more}: ${title}`} onPress={stepTo(line.quantity + 1)}>
              +
            </Button>
          </div>
        );
      })}
      {draft && (
        <>
          <div class="row">
            <Button kind="outline" onPress={ready ? () => visit?.reduce(order.id, kept) : undefined}>
              {say.yes(formatMoney(amount, order.currency, locale))}
            </Button>
          </div>
          <p class={fault ? 'remark' : 'advice'} role="alert">
            {fault ?? say.warning}
          </p>
        </>
      )}
    </div>
  );
}
