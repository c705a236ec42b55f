import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatMoney } from '../shared/format.ts';
import { Action } from '../shared/parts/action.tsx';
import { Button } from '../shared/parts/controls.tsx';
import { awaitsDraw, type Item, isForLine } from '../shared/rules.ts';
import { useScene } from '../shared/scene.ts';

/** A sale may have thousands of items, and a phone should not draw them all. */
const PAGE = 24;

export function Items(): VNode {
  const { sale, say } = useScene();
  const [query, setQuery] = useState('');
  const [shown, setShown] = useState(PAGE);
  const found = sale.items.filter(({ title }) => title.toLowerCase().includes(query.trim().toLowerCase()));
  const ranked = sale.items.filter((item) => isForLine(sale, item)).length > 1;
  const pictured = sale.items.some((item) => item.imageUrl);
  return (
    <section class="shelf">
      <h2 class="unseen">{say.items}</h2>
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
      <ul class={`items ${sale.items.length === 1 ? 'one' : 'many'} ${pictured ? 'pictured' : 'bare'}`}>
        {found.slice(0, shown).map((item) => (
          <Tile key={item.sku} item={item} ranked={ranked} pictured={pictured} />
        ))}
      </ul>
      {found.length === 0 && <p>{say.noMatch}</p>}
      {found.length > shown && (
        <Button kind="outline" onPress={() => setShown(shown + PAGE)}>
          {say.showMore}
        </Button>
      )}
    </section>
  );
}

function Tile({ item, ranked, pictured }: { item: Item; ranked: boolean; pictured: boolean }): VNode {
  const { sale, phase, say, locale } = useScene();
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
        {ownLimit && <p class="prose">{say.limit(String(item.limitPerBuyer))}</p>}
        <p class="price">{formatMoney(item.price, sale.currency, locale)}</p>
        <p class="stock">{stock}</p>
      </div>
      <Action item={item} ranked={ranked} />
    </li>
  );
}
