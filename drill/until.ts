import { setTimeout as sleep } from 'node:timers/promises';

/** Far beyond any target: a drill reports slow recoveries, and fails only those that do not come. */
export const DEADLINE_MS = 60_000;

/** Waits for a condition. One that throws is not met yet, since servers come and go. */
export async function until(what: string, isMet: () => unknown, deadlineMs = DEADLINE_MS): Promise<void> {
  const startedAt = performance.now();
  for (;;) {
    let cause = '';
    try {
      if (await isMet()) return;
    } catch (error) {
      cause = `: ${(error as Error).message}`;
    }
    const waitedMs = performance.now() - startedAt;
    if (waitedMs > deadlineMs) throw new Error(`Waited ${deadlineMs / 1_000} s for ${what}${cause}`);
    await sleep(Math.min(25 + waitedMs / 25, 200));
  }
}
