import type { Random } from '../../src/tools/crowd/random.ts';
import type { Harm } from '../checker/evidence.ts';
import type { Stage } from '../stage/stage.ts';
import type { Traffic } from '../traffic.ts';

export interface Scene {
  stage: Stage;
  saleId: string;
  traffic: Traffic;
  random: Random;
  /** What a fault leaves for the report and the checker. */
  notes: { resumedMs?: number; backup?: string[] };
}

export interface Fault {
  /** Two faults that strike the same thing are not combined. */
  target: string;
  /** What buyers and operators may notice of it. The checker allows nothing else. */
  harms: Harm[];
  /** Runs under traffic, before any fault strikes. */
  prepare?(scene: Scene): Promise<void>;
  /** Resolves once the fault is seen to have struck, with the way to end it. */
  strike(scene: Scene): Promise<() => unknown>;
}

export function confirm(happened: boolean, what: string): void {
  if (!happened) throw new Error(`The fault did not strike: expected ${what}`);
}
