import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { offered, takesCodes } from '../codes.ts';
import { useScene } from '../scene.ts';
import { Button } from './controls.tsx';

/** Opens the dialog of the page or the widget that holds this element. */
export function askForCode(from: Element | null): void {
  (from?.getRootNode() as ParentNode | undefined)?.querySelector<HTMLDialogElement>('dialog.code')?.showModal();
}

/** The field for an access code. It is in a dialog, so that opening it moves no button. */
export function CodeEntry(): VNode | null {
  const { sale, phase, feed, visit, buyer, signIn, say } = useScene();
  const dialog = useRef<HTMLDialogElement>(null);
  const [typed, setTyped] = useState('');
  const [{ waiting }, setOffer] = useState({ waiting: offered.of(feed) });
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => {
    const gone = new AbortController();
    offered.subscribe(() => setOffer({ waiting: offered.of(feed) }), gone.signal);
    return () => gone.abort();
  }, [feed]);
  useEffect(() => void (buyer.hasCode && close()), [buyer.hasCode]);
  if (!takesCodes(sale)) return null;

  const checking = visit !== undefined && waiting !== undefined;
  const submit = (): void => {
    if (typed.trim() === '' || (checking && typed === waiting)) return;
    visit?.dismiss();
    offered.put(feed, typed);
    if (visit) return;
    close();
    signIn?.();
  };
  const pending = visit ? say.code.checking : say.code.saved;
  const label = buyer.hasCode ? say.code.applied : waiting === undefined ? say.code.ask : pending;
  const mayAsk = !buyer.hasCode && phase !== 'ended';
  return (
    <div class={buyer.hasCode ? 'code-entry applied' : 'code-entry'}>
      <Button kind="quiet" onPress={mayAsk ? () => askForCode(dialog.current) : undefined}>
        <span aria-live="polite">{label}</span>
      </Button>
      <dialog class="code" ref={dialog} aria-label={say.code.label}>
        <label>
          {say.code.label}
          <input
            class="code-field"
            value={typed}
            autocomplete="off"
            autocapitalize="characters"
            autocorrect="off"
            spellcheck={false}
            enterKeyHint="go"
            aria-invalid={buyer.codeTrouble === 'invalid'}
            onInput={({ currentTarget }) => setTyped(currentTarget.value)}
            onKeyDown={(event) => {
              // An input method uses Enter to finish a word.
              if (event.key !== 'Enter' || event.isComposing) return;
              event.preventDefault();
              submit();
            }}
          />
        </label>
        <div class="row">
          <Button kind="outline" onPress={close}>
            {say.code.close}
          </Button>
          <Button means="code" onPress={submit}>
            {checking ? say.working : say.code.apply}
          </Button>
        </div>
        <p role="alert">{buyer.codeTrouble && say.code.trouble[buyer.codeTrouble]}</p>
      </dialog>
    </div>
  );
}
