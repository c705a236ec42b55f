import { setFlagsFromString } from 'node:v8';

/**
 * Requests wait for their batch, so V8 may judge them long-lived and from then on make them in the old generation,
 * where they stay as garbage and keep all that they point to alive.
 */
export function keepRequestsYoung(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
}
