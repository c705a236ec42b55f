import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { SEVERAL } from '../shared/buyer-state.ts';
import { offerOf } from '../shared/offer.ts';
import { Button, useQuantity } from '../shared/parts/controls.tsx';
import { allowance, chosenItems } from '../shared/rules.ts';
import { useScene } from '../shared/scene.ts';

/** The items picked for the line, to be ranked and sent. */
export function Choices(): VNode | null {
  const scene = useScene();
  const { sale, visit, buyer, say } = scene;
  const panel = useRef<HTMLElement>(null);
  const items = chosenItems(scene);
  const skus = items.map(({ sku }) => sku);
  const most = Math.min(...items.map((item) => allowance(sale, item, buyer)));
  const [quantity, picker] = useQuantity(most);
  if (!visit || !items[0]) return null;

  const { label, action } = offerOf(scene, items[0]);
  const without = (sku: string): string[] => skus.filter((each) => each !== sku);
  const moveUp = (sku: string, index: number): void => {
    const pressed = document.activeElement as HTMLElement | null;
    const others = without(sku);
    visit.choose([...others.slice(0, index - 1), sku, ...others.slice(index - 1)]);
    // Moving a row in the document takes the focus off it.
    pressed?.focus({ preventScroll: true });
  };
  const remove = (sku: string): void => {
    if (skus.length > 1) panel.current?.focus({ preventScroll: true });
    else document.querySelector<HTMLElement>('.items [aria-pressed="true"]')?.focus({ preventScroll: true });
    visit.choose(without(sku));
  };
  return (
    <section class="choices" aria-label={say.choices} ref={panel} tabIndex={-1}>
      <header>
        <h2>{say.choices}</h2>
        <p>{say.choicesHint}</p>
      </header>
      <ol>
        {items.map(({ sku, title }, index) => (
          <li key={sku}>
            <b>{index + 1}</b>
            <bdi>{title}</bdi>
            <Button kind="icon" label={say.moveUp(title)} onPress={index > 0 ? () => moveUp(sku, index) : undefined}>
              ↑
            </Button>
            <Button kind="icon" label={say.remove(title)} onPress={() => remove(sku)}>
              ×
            </Button>
          </li>
        ))}
      </ol>
      <div class="row">
        {most > 1 && <div class="beside">{picker}</div>}
        <Button key="main" onPress={action === 'join' ? () => visit.join(SEVERAL, skus, quantity) : undefined}>
          {buyer.busy?.action === 'join' && buyer.busy.about === SEVERAL ? say.working : label}
        </Button>
      </div>
    </section>
  );
}
