import type { Client } from '../../src/client/buyer.ts';
import type { Outcome, Purchase } from '../../src/client/index.ts';
import { sleep, within } from '../../src/client/timing.ts';
import type { Wanted } from './buyer-state.ts';
import { jittered } from './repeat.ts';

/** Long enough to sign in again. After it, the buyer may have walked away, or bought elsewhere. */
const PRESS_LIFE_MS = 180_000;
/** A token that had already expired at the press is replaced at once. Any later replacement needs a new press. */
const NEW_TOKEN_WITHIN_MS = 30_000;
const RESUME_AFTER_MS = 5_000;

/** A purchase, and when the buyer asked for it, by this device's clock. */
export type Press = Purchase & Wanted & { pressedAt: number };

interface Hooks {
  onSend(press: Press): void;
  /** Nobody knows the outcome yet. Another attempt follows, unless this makes the signal abort. */
  onDoubt(cause: unknown): void;
}

/** Tries until the outcome is known, the signal aborts, or the press is too old to act on. */
export async function pursue(client: Client, press: Press, stop: AbortSignal, hooks: Hooks): Promise<Outcome> {
  const ageMs = (): number => Date.now() - press.pressedAt;
  const tooLate = new AbortController();
  stop.addEventListener('abort', () => tooLate.abort());
  const onSend = (sent: Purchase): void => {
    if (sent.token?.token !== press.token?.token && ageMs() > NEW_TOKEN_WITHIN_MS) tooLate.abort();
    else hooks.onSend({ ...press, token: sent.token });
  };

  return within(PRESS_LIFE_MS - ageMs(), tooLate.signal, async (signal) => {
    let outcome: Outcome = { status: 'UNKNOWN', purchase: press, cause: undefined };
    // The age is checked too, because a timer stands still while a phone sleeps.
    while (!signal.aborted && ageMs() < PRESS_LIFE_MS) {
      outcome = await client.buy(outcome.purchase, { signal, onSend });
      if (outcome.status !== 'UNKNOWN') break;
      hooks.onDoubt(outcome.cause);
      await sleep(jittered(RESUME_AFTER_MS), signal).catch(() => {});
    }
    return outcome;
  });
}
