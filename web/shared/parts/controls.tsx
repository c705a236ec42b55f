import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useScene } from '../scene.ts';
import { noticeText } from '../sentences.ts';
import type { Words } from '../words/en.ts';

interface ButtonProps {
  /** Without it the button is disabled. */
  onPress: (() => void) | undefined;
  kind?: 'solid' | 'outline' | 'quiet' | 'icon';
  label?: string;
  pressed?: boolean | undefined;
  children: ComponentChildren;
}

/** Disabled by `aria-disabled`: with `disabled` it would drop the focus, and could not be lined up before the opening. */
export function Button({ onPress, kind = 'solid', label, pressed, children }: ButtonProps): VNode {
  // A run of quick clicks presses once, even if a quick answer enables the button again. It need not be the run's
  // first click: buyers hammer the button as the countdown ends.
  const spent = useRef(false);
  const click = ({ detail }: MouseEvent): void => {
    if (kind === 'solid' && detail > 1 && spent.current) return;
    spent.current = onPress !== undefined;
    onPress?.();
  };
  return (
    <button
      type="button"
      class={`button ${kind}`}
      part={`button ${kind}`}
      aria-label={label}
      aria-pressed={pressed}
      aria-disabled={!onPress}
      onClick={click}
    >
      {children}
    </button>
  );
}

/** A quantity of at most `most`, and the control that picks it, if there is a choice. */
export function useQuantity(most: number): [number, VNode | null] {
  const { say } = useScene();
  const [{ wanted }, setWanted] = useState({ wanted: 1 });
  const quantity = Math.max(1, Math.min(wanted, most));
  // A new object each time, so that a field holding something out of range is drawn again.
  const set = (units: number): void => setWanted({ wanted: Math.floor(units) || 1 });
  if (most < 2) return [1, null];
  return [
    quantity,
    <div class="quantity" key="quantity">
      <Button kind="icon" label={say.fewer} onPress={quantity > 1 ? () => set(quantity - 1) : undefined}>
        −
      </Button>
      <input
        type="number"
        inputMode="numeric"
        aria-label={say.quantity}
        min={1}
        max={most}
        value={quantity}
        onInput={({ currentTarget }) => currentTarget.value !== '' && set(currentTarget.valueAsNumber)}
        onBlur={() => set(quantity)}
      />
      <Button kind="icon" label={say.more} onPress={quantity < most ? () => set(quantity + 1) : undefined}>
        +
      </Button>
    </div>,
  ];
}

/** For what cannot be undone. The first button stays in place and becomes the safe answer, so it keeps the focus. */
export function Confirm({ words, onYes }: { words: Words['cancel']; onYes(): void }): VNode {
  const { buyer } = useScene();
  const [asking, setAsking] = useState(false);
  return (
    <div class="confirm">
      {asking && (
        <p class="warning" role="alert">
          {words.warning}
        </p>
      )}
      <Button kind={asking ? 'outline' : 'quiet'} onPress={() => setAsking(!asking)}>
        {asking ? words.no : words.ask}
      </Button>
      {asking && (
        <Button kind="outline" onPress={buyer.busy ? undefined : onYes}>
          {words.yes}
        </Button>
      )}
    </div>
  );
}

/** How the last action on this SKU, order or place is going, or why it failed. */
export function Remark({ about }: { about: string }): VNode | null {
  const { buyer, say } = useScene();
  if (buyer.busy?.about === about && buyer.busy.slow) return <p class="remark">{say.slow}</p>;
  return buyer.notice?.about === about ? <p class="remark">{noticeText(say, buyer.notice)}</p> : null;
}

interface CardProps {
  id: string;
  tone: 'urgent' | 'good' | 'plain';
  words: readonly string[];
  children: ComponentChildren;
}

/** An order or a place. It takes the focus when the buyer's own action has changed it, and not for a push. */
export function Card({ id, tone, words: [title, hint], children }: CardProps): VNode {
  const { spotlight } = useScene().buyer;
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (spotlight?.id === id) heading.current?.focus();
  }, [spotlight]);
  return (
    <section class={`card ${tone}`} part="card">
      <header>
        <h2 ref={heading} tabIndex={-1}>
          {title}
        </h2>
        <p>{hint}</p>
      </header>
      {children}
    </section>
  );
}
