import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { connect, explain, hasCode } from '../session.ts';
import { Notice } from '../ui/parts.tsx';

function refusal(error: unknown): string {
  if (error instanceof TypeError || hasCode(error, 'unauthenticated')) return 'That key is wrong, or has been revoked.';
  if (hasCode(error, 'forbidden')) return 'That key is only for metrics. The console needs the scope read or wider.';
  return explain(error, 'reading');
}

export function SignIn({ reason, onKey }: { reason: string | undefined; onKey(key: string): void }): VNode {
  const [fault, setFault] = useState(reason);
  const [busy, setBusy] = useState(false);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    const key = String(new FormData(event.target as HTMLFormElement).get('key')).trim();
    setBusy(true);
    try {
      await connect(key).instances();
      onKey(key);
    } catch (error) {
      setFault(refusal(error));
      setBusy(false);
    }
  };
  return (
    <main class="sign-in">
      <form class="card" method="post" onSubmit={submit}>
        <h1>Spillway console</h1>
        <div class="field">
          <label for="key">Admin key or API key</label>
          <input id="key" name="key" type="password" autocomplete="off" required />
          <p class="notes">It is kept for this tab only.</p>
        </div>
        {fault && <Notice tone="bad">{fault}</Notice>}
        <button type="submit" class="primary" disabled={busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
