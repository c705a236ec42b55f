import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Figure } from './compare.ts';
import type { Row } from './report.ts';

export interface Saved {
  title: string;
  unit: string;
  notes: string[];
  machine: string;
  command: string[];
  rows: Row[];
  figures: Figure[];
}

/** By scenario, as in `orders` and `orders on bun`. */
export function load(file: string): Record<string, Saved> {
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** Replaces one scenario's results and keeps the others. */
export function save(file: string, scenario: string, saved: Saved): void {
  const all = { ...(existsSync(file) && load(file)), [scenario]: saved };
  const rounded = (_key: string, value: unknown) => (typeof value === 'number' ? Number(value.toFixed(3)) : value);
  writeFileSync(file, `${JSON.stringify(all, rounded, 2)}\n`);
}
