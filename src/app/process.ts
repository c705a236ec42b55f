// Settings and signals of the process, on Node or on Bun.
import { setFlagsFromString } from 'node:v8';
import { StartError } from '../platform/errors.ts';

/** For the log. Bun also reports a version of Node: the one that it imitates. */
export const RUNTIME = process.versions.bun ? `bun ${process.versions.bun}` : `node ${process.versions.node}`;

const OLDEST_BUN = '1.5';

/** The bounds on connections rely on details of `node:http`, which have been tested on no older Bun. */
export function checkRuntime(bun = process.versions.bun): void {
  if (bun === undefined || bun.localeCompare(OLDEST_BUN, 'en', { numeric: true }) >= 0) return;
  throw new StartError(`This is Bun ${bun}, and Spillway needs ${OLDEST_BUN} or later. Upgrade Bun, or use Node.`);
}

/** Bun ignores these flags. */
export function tuneGarbageCollector(): void {
  // Requests wait for their batch, so V8 may decide that they live long and allocate all later ones in the old
  // generation. There they stay as garbage, and keep alive everything that they point to.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // In steady traffic V8 lets the heap grow by only a third, and so makes a full collection every few seconds. On a
  // machine with few cores, those add about 10 ms to the p99 of a purchase.
  setFlagsFromString('--heap-growing-percent=150');
}

/** Under the 30 s that Kubernetes allows before it kills, so that a stuck drain is at least reported. */
export const DRAIN_DEADLINE_MS = 25_000;

export function nextStopSignal(): Promise<NodeJS.Signals> {
  // The handlers stay on: under `npm start` one Ctrl-C arrives twice, and the second must not cut the drain short.
  return new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
}
