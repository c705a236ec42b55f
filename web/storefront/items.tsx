import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { companionsOf, sellsBaskets } from '../shared/basket.ts';
import { formatMoney } from '../shared/format.ts';
import { Action } from '../shared/parts/action.tsx';
import { Button } from '../shared/parts/controls.tsx';
import { awaitsDraw, type Item, isForLine } from '../shared/rules.ts';
import { inTab } from '../shared/saved.ts';
import { useScene } from '../shared/scene.ts';
import { firstSlotShown, phaseOfItem, type Slot, slotsInUse } from '../shared/slots.ts';
import { PANEL_ID, SlotTabs } from './slot-tabs.tsx';

/** A sale may have thousands of items, and a phone should not draw them all. */
const PAGE = 24;

export function Items(): VNode {
  const { sale, say } = useScene();
  const [slots, slot, showSlot] = useSlot();
  const [query, setQuery] = useState('');
  const [shown, setShown] = useState(PAGE);
  // An item that has no slot sells in all of them.
  const inSlot = slot
    ? [slot.id, undefined].flatMap((id) => sale.items.filter((item) => item.slot === id))
    : sale.items;
  const found = inSlot.filter(({ title }) => title.toLowerCase().includes(query.trim().toLowerCase()));
  const ranked = sale.items.filter((item) => isForLine(sale, item)).length > 1;
  const pictured = sale.items.some((item) => item.imageUrl);
  return (
    <section class="shelf">
      <h2 class="unseen">{say.items}</h2>
      {slot && <SlotTabs slots={slots} shown={slot} onShow={showSlot} />}
      {sale.items.length > PAGE && (
        <input
          class="search"
          type="search"
          aria-label={say.search}
          placeholder={say.search}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      )}
      <div id={PANEL_ID} role={slot && 'tabpanel'}>
        <ul class={`items ${inSlot.length === 1 ? 'one' : 'many'} ${pictured ? 'pictured' : 'bare'}`}>
          {found.slice(0, shown).map((item) => (
            <Tile key={item.sku} item={item} ranked={ranked} pictured={pictured} />
          ))}
        </ul>
      </div>
      {found.length === 0 && <p>{say.noMatch}</p>}
      {found.length > shown && (
        <Button kind="outline" onPress={() => setShown(shown + PAGE)}>
          {say.showMore}
        </Button>
      )}
    </section>
  );
}

/** The slots, the one that is shown, and a way to show another. The choice outlasts a reload. */
function useSlot(): [Slot[], Slot | undefined, (slot: Slot) => void] {
  const scene = useScene();
  const key = ['slot', scene.feed.url, scene.sale.id];
  const [, redraw] = useState({});
  const id = useRef<string>(undefined);
  const slots = slotsInUse(scene.sale);
  const shown = slots.find((slot) => slot.id === id.current) ?? firstSlotShown(scene, inTab.load<string>(key));
  id.current = shown?.id;
  const show = (slot: Slot): void => {
    inTab.save(key, slot.id);
    id.current = slot.id;
    redraw({});
  };
  return [slots, shown, show];
}

function Tile({ item, ranked, pictured }: { item: Item; ranked: boolean; pictured: boolean }): VNode {
  const scene = useScene();
  const { sale, say, locale } = scene;
  const phase = phaseOfItem(scene, item);
  const { price, originalPrice = price } = item;
  const [broken, setBroken] = useState<string | undefined>(undefined);
  const unopened = phase === 'scheduled' || awaitsDraw(sale);
  const soldOut = item.soldOut && !awaitsDraw(sale);
  const units = phase === 'ended' ? undefined : item.available?.toLocaleString(locale);
  const stock = soldOut ? say.phase.soldOut : units && (unopened ? say.onOffer(units) : say.left(units));
  const ownLimit = item.limitPerBuyer !== undefined && item.limitPerBuyer < sale.limitPerBuyer;
  return (
    <li class={soldOut ? 'tile gone' : 'tile'}>
      {pictured && (
        <div class="picture">
          {item.imageUrl && item.imageUrl !== broken && (
            <img src={item.imageUrl} alt="" loading="lazy" onError={() => setBroken(item.imageUrl)} />
          )}
        </div>
      )}
      <div class="about">
        <h3 dir="auto">{item.title}</h3>
        {item.description && (
          <p class="prose" dir="auto">
            {item.description}
          </p>
        )}
        {item.codeOnly && <p class="prose">{say.code.only}</p>}
        {ownLimit && <p class="prose">{say.limit(String(item.limitPerBuyer))}</p>}
        {item.requires && <p class="prose">{say.basket.onlyWith(companionsOf(scene, item))}</p>}
        <p class="price">
          {formatMoney(price, sale.currency, locale)}{' '}
          {originalPrice > price && (
            <s>
              <span class="unseen">{say.usualPrice} </span>
              {formatMoney(originalPrice, sale.currency, locale)}
            </s>
          )}
        </p>
        <p class="stock">{stock}</p>
      </div>
      <Action item={item} ranked={ranked} toBasket={sellsBaskets(sale)} />
    </li>
  );
}
