import type { VNode } from 'preact';
import { Announcer } from '../shared/parts/announcer.tsx';
import { Button } from '../shared/parts/controls.tsx';
import { Orders } from '../shared/parts/order-card.tsx';
import { PlaceCard } from '../shared/parts/place-card.tsx';
import type { SaleState } from '../shared/sale-feed.ts';
import { type Scene, SceneContext, useScene } from '../shared/scene.ts';
import type { Words } from '../shared/words/en.ts';
import { Choices } from './choices.tsx';
import { Hero } from './hero.tsx';
import { Items } from './items.tsx';

interface PageProps {
  say: Words;
  scene: Scene | undefined;
  trouble: SaleState['trouble'];
  onLanguage(tag: string): void;
  onSignOut(): void;
}

export function Page({ say, scene, trouble, onLanguage, onSignOut }: PageProps): VNode {
  const [otherTag, otherName] = say.tag === 'en' ? ['zh-CN', '中文'] : ['en', 'English'];
  const account = scene?.visit ? onSignOut : scene?.signIn;
  return (
    <>
      <header class="bar">
        <Button kind="quiet" onPress={() => onLanguage(otherTag)}>
          <span lang={otherTag}>{otherName}</span>
        </Button>
        <bdi class="who">{scene?.visit?.login.name}</bdi>
        {account && (
          <Button kind="quiet" onPress={account}>
            {scene?.visit ? say.signOut : say.signIn}
          </Button>
        )}
      </header>
      {scene ? (
        <SceneContext.Provider value={scene}>
          <Sale key={scene.visit?.login.key} offline={trouble === 'offline'} />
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

function Sale({ offline }: { offline: boolean }): VNode {
  const { say, phase, visit, buyer, signIn } = useScene();
  return (
    <main>
      <Hero />
      <div class="yours">
        {offline && <p class="remark">{say.offline}</p>}
        {buyer.barred && <p class="remark">{say.refusal[buyer.barred]}</p>}
        {!visit && !signIn && phase !== 'ended' && <p class="remark">{say.signInAtShop}</p>}
        <Orders orders={buyer.orders} />
        {buyer.place && <PlaceCard place={buyer.place} />}
      </div>
      <Items />
      <Choices />
      <Announcer />
    </main>
  );
}
