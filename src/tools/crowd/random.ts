import { hash } from 'node:crypto';

/** A number from 0 to just below 1. */
export type Random = () => number;

/** The same seed and name give the same numbers, whatever any other stream has drawn meanwhile. */
export function seeded(seed: number, name: string | number): Random {
  let drawn = 0;
  return () => hash('sha256', `${seed}/${name}/${drawn++}`, 'buffer').readUInt32BE() / 2 ** 32;
}
