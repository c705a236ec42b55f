import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { allows } from '../../../src/features/keys/schemas.ts';
import { trimPasted } from '../forms/lists.ts';
import { explain } from '../problems.ts';
import { connect, hasCode, type Login } from '../session.ts';
import { LanguageLink } from '../ui/language-link.tsx';
import { Notice } from '../ui/parts.tsx';
import { say } from '../words/frame.ts';

function refusal(error: unknown): string {
  if (error instanceof TypeError || hasCode(error, 'unauthenticated')) return say.wrongKey;
  return explain(error, 'reading');
}

export function SignIn({ reason, onLogin }: { reason: string | undefined; onLogin(login: Login): void }): VNode {
  const [fault, setFault] = useState(reason);
  const [busy, setBusy] = useState(false);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    const key = trimPasted(String(new FormData(event.target as HTMLFormElement).get('key')));
    setBusy(true);
    try {
      const { scope, sales } = await connect(key).whoami();
      if (!allows(scope, 'read')) throw new Error(say.metricsKey);
      onLogin({ key, scope, sales });
    } catch (error) {
      setFault(refusal(error));
      setBusy(false);
    }
  };
  return (
    <main class="sign-in">
      <form class="card" method="post" onSubmit={submit}>
        <h1>{say.title}</h1>
        <div class="field">
          <label for="key">{say.key}</label>
          <input id="key" name="key" type="password" autocomplete="off" required />
          <p class="notes">{say.keyHint}</p>
        </div>
        {fault && <Notice tone="bad">{fault}</Notice>}
        <button type="submit" class="primary" disabled={busy}>
          {say.signIn}
        </button>
      </form>
      <LanguageLink />
    </main>
  );
}
