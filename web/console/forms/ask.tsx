import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { KeyScope } from '../../../src/features/keys/schemas.ts';
import { useAction } from '../loading.ts';
import { explain } from '../problems.ts';
import { useMay } from '../session.ts';
import { Notice } from '../ui/parts.tsx';
import { common } from '../words/common.ts';
import { type Field, faultsOf, PLAIN, type Texts, valueOfDraft } from './fields.ts';
import { Form, Inputs } from './inputs.tsx';

/** A button that has just appeared or changed its meaning waits this long, so a second tap cannot hit it. */
const SETTLE_MS = { appeared: 500, changed: 1_000 };

interface Question<T> {
  title: string;
  /** On the button that does it. */
  confirm: string;
  tone?: 'primary' | 'danger';
  fields?: readonly Field[];
  start?: object;
  /** Of the fields that hold money. */
  currency?: string;
  run(values: T): Promise<unknown>;
  children?: ComponentChildren;
}

interface Button {
  label: string;
  /** A key with a narrower scope sees no button. It is `admin` unless given. */
  needs?: KeyScope;
}

const AskContext = createContext<(question: Question<never>) => void>(() => {});

/** Opens a question, for code that has no button of its own. */
export const useAsk = (): ((question: Question<never>) => void) => useContext(AskContext);

/** Holds a page's open question as it was asked, so that it neither vanishes nor changes when the page behind does. */
export function Questions({ page, children }: { page: string; children: ComponentChildren }): VNode {
  const [open, setOpen] = useState<{ key: number; question: Question<never> }>();
  const asked = useRef(0);
  const ask = (question: Question<never>): void => setOpen({ key: asked.current++, question });
  useLayoutEffect(() => setOpen(undefined), [page]);
  // A browser tells of a closed dialog a moment later, when the next one may be open already.
  const closed = (): void => setOpen((now) => (now === open ? undefined : now));
  return (
    <AskContext.Provider value={ask}>
      {children}
      {open && <Dialog key={open.key} {...open.question} onClose={closed} />}
    </AskContext.Provider>
  );
}

/** A button that asks before it acts. `run` should check that what it was asked about is still true. */
export function Ask<T = object>({ label, needs = 'admin', ...question }: Button & Question<T>): VNode | null {
  const ask = useAsk();
  if (!useMay(needs)) return null;
  return (
    <button type="button" class={question.tone === 'danger' ? 'wary' : question.tone} onClick={() => ask(question)}>
      {label}
    </button>
  );
}

/** Whether `value` has stayed the same for `ms`. It is taken to have been `before` at first. */
function useSettled(value: string, before: string, ms: number): boolean {
  const [settled, setSettled] = useState(before);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value]);
  return settled === value;
}

function Dialog<T>(props: Question<T> & { onClose(): void }): VNode {
  const { title, confirm, tone, fields = [], start: stored = {}, currency = '', run, onClose, children } = props;
  const units = { ...PLAIN, currency, storedCurrency: currency };
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction(title);
  const settled = useSettled(title, '', SETTLE_MS.appeared);
  const [typed, setTyped] = useState<Texts>({});
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const submit = async (): Promise<void> => {
    await run(valueOfDraft<T>(fields, { stored, typed }, units));
    close();
  };
  const buttons = (
    <>
      <button type="button" onClick={close}>
        {common.goBack}
      </button>
      <button type="submit" class={tone ?? 'primary'} disabled={action.busy || !settled}>
        {confirm}
      </button>
    </>
  );
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <Form action={action} submit={submit} buttons={buttons}>
        <h2 id={id}>{title}</h2>
        {children && <div>{children}</div>}
        <Inputs
          units={units}
          fields={fields}
          draft={{ stored, typed }}
          faults={faultsOf(action.error)}
          onType={setTyped}
        />
      </Form>
    </dialog>
  );
}

interface ActProps extends Button {
  tone?: 'primary';
  disabled?: boolean;
  run(): Promise<unknown>;
}

/** A button that acts at once, for what is harmless or easily undone. */
export function Act({ label, needs = 'admin', tone, disabled, run }: ActProps): VNode | null {
  const action = useAction(label);
  const settled = useSettled(label, label, SETTLE_MS.changed);
  if (!useMay(needs)) return null;
  return (
    <>
      <button type="button" class={tone} disabled={action.busy || !settled || disabled} onClick={() => action.run(run)}>
        {label}
      </button>
      {action.error !== undefined && <Notice tone="bad">{explain(action.error, 'writing')}</Notice>}
    </>
  );
}

/** The second click of a double click lands on whatever the first one put under the pointer, so it is dropped. */
export function dropSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest('button, a')) return;
  event.preventDefault();
  event.stopPropagation();
}
