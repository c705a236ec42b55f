import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Loaded } from '../loading.ts';
import { explain } from '../session.ts';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

interface Titled {
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, about, actions, children }: Titled & { about?: ComponentChildren }): VNode {
  useEffect(() => {
    document.title = `${title} · Spillway`;
  }, [title]);
  return (
    <>
      <header class="heading">
        <div>
          <h1>{title}</h1>
          {about && <p class="about">{about}</p>}
        </div>
        {actions && <div class="buttons">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Card({ title, actions, children }: Titled): VNode {
  return (
    <section class="card" aria-label={title}>
      <header class="heading">
        <h2>{title}</h2>
        {actions && <div class="buttons">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

const TONES: Readonly<Record<string, Tone>> = {
  open: 'good',
  paid: 'good',
  active: 'good',
  paused: 'warn',
  unpaid: 'warn',
  processing: 'warn',
  retrying: 'warn',
  refund_due: 'bad',
  failed: 'bad',
  disabled: 'bad',
};

/** `REFUND_DUE` as "Refund due". */
export const words = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll('_', ' ');

export function Badge({ state }: { state: string }): VNode {
  return <span class={`badge ${TONES[state.toLowerCase()] ?? 'plain'}`}>{words(state)}</span>;
}

export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Shows what was loaded. Figures that could not be renewed stay, marked as old. */
export function Show<T>({ of, children }: { of: Loaded<T>; children: (value: T) => ComponentChildren }): VNode {
  const { value, error } = of;
  return (
    <>
      {error !== undefined && (
        <Notice tone="bad">
          {value !== undefined && 'What you see is out of date. '}
          {explain(error, 'reading')}
        </Notice>
      )}
      {value === undefined ? error === undefined && <p class="empty">Loading…</p> : children(value)}
    </>
  );
}

export function Secret({ name, value }: { name: string; value: string }): VNode {
  return (
    <Notice tone="good">
      {name}
      <code class="secret">{value}</code>
    </Notice>
  );
}
