import type { ComponentChildren, VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Loaded } from '../loading.ts';
import { explain } from '../problems.ts';
import { common } from '../words/common.ts';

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

type State = keyof typeof common.states;

const TONES: Readonly<Partial<Record<State, Tone>>> = {
  OPEN: 'good',
  PAID: 'good',
  WON: 'good',
  ok: 'good',
  applied: 'good',
  PAUSED: 'warn',
  UNPAID: 'warn',
  PROCESSING: 'warn',
  late: 'warn',
  retrying: 'warn',
  REFUND_DUE: 'bad',
  FAILED: 'bad',
  failed: 'bad',
  failing: 'bad',
  disabled: 'bad',
  rejected: 'bad',
};

export function Badge({ state }: { state: State }): VNode {
  return <span class={`badge ${TONES[state] ?? 'plain'}`}>{common.states[state]}</span>;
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
  const { value, error, late } = of;
  const trouble = error === undefined ? late && common.waiting : explain(error, 'reading');
  return (
    <>
      {trouble && (
        <Notice tone="bad">
          {value !== undefined && common.outOfDate}
          {trouble}
        </Notice>
      )}
      {value === undefined ? !trouble && <p class="empty">{common.loading}</p> : children(value)}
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
