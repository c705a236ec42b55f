import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useScene } from '../scene.ts';
import type { Tone } from '../sentences.ts';
import type { Words } from '../words/en.ts';

interface ButtonProps {
  /** Without it the button is disabled. */
  onPress: (() => void) | undefined;
  kind?: 'solid' | 'outline' | 'quiet' | 'icon';
  label?: string;
  pressed?: boolean | undefined;
  /** What a tap on it is for, where its label does not say. See thumb.ts. */
  means?: string | undefined;
  children: ComponentChildren;
}

/** Disabled by `aria-disabled`: with `disabled` it would drop the focus, and could not be lined up before the opening. */
export function Button({ onPress, kind = 'solid', label, pressed, means, children }: ButtonProps): VNode {
  return (
    <button
      type="button"
      class={`button ${kind}`}
      part={`button ${kind}`}
      aria-label={label}
      aria-pressed={pressed}
      aria-disabled={!onPress}
      data-means={means}
      onClick={() => onPress?.()}
    >
      {children}
    </button>
  );
}

export function LinkButton({ href, children }: { href: string; children: ComponentChildren }): VNode {
  return (
    <a class="button solid" part="button solid" href={href}>
      {children}
    </a>
  );
}

/** A quantity that is kept elsewhere, such as in the basket. Only the buyer changes it, even if it is above `most`. */
interface Kept {
  quantity: number;
  set(quantity: number): void;
}

/** A quantity of at most `most`, and the control that picks it. Without `most` the control is only disabled. */
export function useQuantity(most: number | undefined, kept?: Kept): [number, VNode] {
  const { say } = useScene();
  const [{ wanted }, setWanted] = useState({ wanted: 1 });
  const quantity = kept?.quantity ?? Math.max(1, Math.min(wanted, most ?? wanted));
  // A new object each time, so that a field holding something out of range is drawn again.
  const set = (units: number): void => {
    setWanted({ wanted: Math.floor(units) || 1 });
    if (kept && most && units !== quantity) kept.set(Math.max(1, Math.min(Math.floor(units) || 1, most)));
  };
  return [
    quantity,
    <div class="quantity" key="quantity">
      <Button kind="icon" label={say.fewer} onPress={most && quantity > 1 ? () => set(quantity - 1) : undefined}>
        −
      </Button>
      <input
        type="number"
        inputMode="numeric"
        aria-label={say.quantity}
        min={1}
        max={most}
        readOnly={!most}
        value={quantity}
        onInput={({ currentTarget }) => currentTarget.value !== '' && set(currentTarget.valueAsNumber)}
        onBlur={() => set(quantity)}
      />
      <Button kind="icon" label={say.more} onPress={most && quantity < most ? () => set(quantity + 1) : undefined}>
        +
      </Button>
    </div>,
  ];
}

interface ConfirmProps {
  words: Words['cancel'];
  /** What else the buyer would lose. */
  warning?: string | undefined;
  onYes(): void;
}

/** For what cannot be undone. The first button stays in place and becomes the safe answer. The rest opens below it. */
export function Confirm({ words, warning, onYes }: ConfirmProps): VNode {
  const { buyer } = useScene();
  const [asking, setAsking] = useState(false);
  return (
    <div class="confirm">
      <Button kind={asking ? 'outline' : 'quiet'} onPress={() => setAsking(!asking)}>
        {asking ? words.no : words.ask}
      </Button>
      {asking && (
        <>
          <p role="alert">
            {words.warning} {warning}
          </p>
          <Button kind="outline" onPress={buyer.busy ? undefined : onYes}>
            {words.yes}
          </Button>
        </>
      )}
    </div>
  );
}

interface CardProps {
  id: string;
  tone: Tone;
  words: readonly string[];
  children: ComponentChildren;
}

/** An order or a place. It takes the focus when the buyer's own action has changed it, and not for a push. */
export function Card({ id, tone, words: [title, hint], children }: CardProps): VNode {
  const { spotlight } = useScene().buyer;
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    if (spotlight?.id !== id || !heading.current) return;
    // The page may scroll for a keyboard, but never under a finger.
    const { activeElement } = heading.current.getRootNode() as Document | ShadowRoot;
    heading.current.focus({ preventScroll: !activeElement?.matches('button:focus-visible') });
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
