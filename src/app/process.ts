// Settings and signals of the Node process.
import { setFlagsFromString } from 'node:v8';

/**
 * Requests wait for their batch, so V8 may decide that they live long and allocate all later ones in the old
 * generation. There they stay as garbage, and keep alive everything that they point to.
 */
export function keepRequestsYoung(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}

/** Under the 30 s that Kubernetes allows before it kills, so that a stuck drain is at least reported. */
export const DRAIN_DEADLINE_MS = 25_000;

export function nextStopSignal(): Promise<NodeJS.Signals> {
  // The handlers stay on: under `npm start` one Ctrl-C arrives twice, and the second must not cut the drain short.
  return new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
}
