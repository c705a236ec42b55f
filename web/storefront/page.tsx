import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Announcer } from '../shared/parts/announcer.tsx';
import { BasketCard } from '../shared/parts/basket-card.tsx';
import { CodeEntry } from '../shared/parts/code-entry.tsx';
import { Button } from '../shared/parts/controls.tsx';
import { LanguageButton } from '../shared/parts/language.tsx';
import { Orders } from '../shared/parts/order-card.tsx';
import { Papers } from '../shared/parts/papers.tsx';
import { PlaceCard } from '../shared/parts/place-card.tsx';
import type { SaleState } from '../shared/sale-feed.ts';
import { type Scene, SceneContext, useScene } from '../shared/scene.ts';
import type { Words } from '../shared/words/en.ts';
import { Choices } from './choices.tsx';
import { Dock } from './dock.tsx';
import { Hero } from './hero.tsx';
import { Items } from './items.tsx';

interface PageProps {
  say: Words;
  scene: Scene | undefined;
  trouble: SaleState['trouble'];
  onLanguage(): void;
  onSignOut(): void;
}

export function Page({ say, scene, trouble, onLanguage, onSignOut }: PageProps): VNode {
  return (
    <>
      <header class="bar">
        <LanguageButton say={say} onSwitched={onLanguage} />
        <bdi class="who">{scene?.visit?.login.name}</bdi>
        {scene?.visit && (
          <Button kind="quiet" onPress={onSignOut}>
            {say.signOut}
          </Button>
        )}
      </header>
      {scene ? (
        <SceneContext.Provider value={scene}>
          <Sale />
        </SceneContext.Provider>
      ) : (
        <main class="blank" aria-live="polite">
          {trouble === 'missing' && <h1>{say.missing}</h1>}
          <p>{trouble === 'missing' ? say.missingHint : trouble ? say.offline : say.loading}</p>
        </main>
      )}
    </>
  );
}

/**
 * The items' buttons must never move. So the size of everything down to the last item depends only on the sale's
 * definition. Whatever comes and goes belongs in the dock, or in the cards below the items.
 */
function Sale(): VNode {
  const { buyer, phase } = useScene();
  const cards = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => neverShrink(cards.current as HTMLElement), []);
  const showCards = (): void => {
    cards.current?.focus({ preventScroll: true });
    cards.current?.scrollIntoView();
  };
  return (
    <>
      <main>
        <Hero />
        <CodeEntry />
        <Items />
        <div class="yours" ref={cards} tabIndex={-1}>
          {buyer.basket && phase !== 'ended' && <BasketCard />}
          <Choices />
          <Orders orders={buyer.orders} />
          <PlaceCard />
          <Papers />
        </div>
        <Announcer />
      </main>
      <Dock onCards={showCards} />
    </>
  );
}

/** If a page that is scrolled to its end gets shorter, everything on it moves down. */
function neverShrink(element: HTMLElement): () => void {
  let width = 0;
  const observer = new ResizeObserver(() => {
    // At a new width, as when a phone is turned, the old height means nothing.
    if (element.offsetWidth !== width) element.style.minHeight = '';
    width = element.offsetWidth;
    element.style.minHeight = `${element.getBoundingClientRect().height}px`;
  });
  observer.observe(element);
  return () => observer.disconnect();
}
