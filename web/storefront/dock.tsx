import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Answers } from '../shared/parts/answers.tsx';
import { BasketButton } from '../shared/parts/basket-card.tsx';
import { Button, LinkButton } from '../shared/parts/controls.tsx';
import { useTimeLeft } from '../shared/parts/time.tsx';
import { useScene } from '../shared/scene.ts';
import { statusOf, tabTitle } from './status.ts';

/** The bar at the bottom of the screen. It is always there and always the same size, so news moves and hides nothing. */
export function Dock({ onCards }: { onCards(): void }): VNode {
  const scene = useScene();
  const { say } = scene;
  const { tone, title, goods, text, toPay, answers = [], toCards, buysBasket } = statusOf(scene);
  const timeLeft = useTimeLeft(toPay?.payBy);
  useLayoutEffect(() => {
    document.title = tabTitle(scene);
  });
  return (
    <aside class={`dock ${tone ?? 'idle'}`} aria-label={say.dock.name}>
      <div class="news">
        {title && <p class="title">{title}</p>}
        {goods && (
          <p class="goods">
            {toPay && <b>{timeLeft} </b>}
            <bdi>{goods}</bdi>
          </p>
        )}
        {text && <p class={title ? 'hint' : 'message'}>{text}</p>}
      </div>
      <div class={buysBasket ? 'answers fixed' : 'answers'}>
        {buysBasket && <BasketButton />}
        <Answers answers={answers} />
        {toPay?.checkoutUrl && <LinkButton href={toPay.checkoutUrl}>{say.dock.pay}</LinkButton>}
        {toCards && (
          <Button key={toCards} kind={toCards === say.dock.review ? 'solid' : 'outline'} onPress={onCards}>
            {toCards}
          </Button>
        )}
      </div>
    </aside>
  );
}
