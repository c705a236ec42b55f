import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../loading.ts';
import { explain } from '../session.ts';
import { Notice } from '../ui/parts.tsx';
import { type Field, faultsOf, type Texts, valueOfDraft } from './fields.ts';
import { Form, Inputs } from './inputs.tsx';

interface AskProps<T> {
  /** On the button that opens the question. */
  label: string;
  title: string;
  /** On the button that does it. */
  confirm: string;
  tone?: 'primary' | 'danger';
  fields?: readonly Field[];
  start?: object;
  run(values: T): Promise<unknown>;
  children?: ComponentChildren;
}

/** A button that asks before it acts. */
export function Ask<T = object>(props: AskProps<T>): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={props.tone === 'danger' ? 'wary' : props.tone} onClick={() => setOpen(true)}>
        {props.label}
      </button>
      {open && <Question {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Question<T>(props: AskProps<T> & { onClose(): void }): VNode {
  const { title, confirm, tone, fields = [], start = {}, run, onClose, children } = props;
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction();
  const [typed, setTyped] = useState<Texts>({});
  // Kept as it was on opening, though the page behind goes on changing.
  const [stored] = useState(start);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const submit = async (): Promise<void> => {
    await run(valueOfDraft<T>(fields, { stored, typed }));
    close();
  };
  const buttons = (
    <>
      <button type="button" onClick={close}>
        Go back
      </button>
      <button type="submit" class={tone ?? 'primary'} disabled={action.busy}>
        {confirm}
      </button>
    </>
  );
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <Form action={action} submit={submit} buttons={buttons}>
        <h2 id={id}>{title}</h2>
        {children && <p>{children}</p>}
        <Inputs fields={fields} draft={{ stored, typed }} faults={faultsOf(action.error)} onType={setTyped} />
      </Form>
    </dialog>
  );
}

interface ActProps {
  label: string;
  tone?: 'primary';
  disabled?: boolean;
  run(): Promise<unknown>;
}

/** A button that acts at once, for what is harmless or easily undone. */
export function Act({ label, tone, disabled, run }: ActProps): VNode {
  const action = useAction();
  return (
    <>
      <button type="button" class={tone} disabled={action.busy || disabled} onClick={() => action.run(run)}>
        {label}
      </button>
      {action.error !== undefined && <Notice tone="bad">{explain(action.error, 'writing')}</Notice>}
    </>
  );
}
