import type { Milestone } from './result.ts';

export const MILESTONES: readonly (readonly [Milestone, string])[] = [
  ['token', 'Token'],
  ['answer', 'Purchase answered'],
  ['order', 'Order in hand'],
  ['outcome', 'Any outcome'],
];

export const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
export const percent = (share: number): string => `${Number((share * 100).toPrecision(share < 0.1 ? 2 : 3))}%`;

export function duration(ms: number): string {
  const rounded = Number(ms.toPrecision(ms < 10 ? 2 : 3));
  return rounded < 1_000 ? `${rounded} ms` : `${rounded / 1_000} s`;
}

/** Largest first. */
export function listed(counts: Record<string, number>): string {
  const entries = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  return entries.map(([code, count]) => `${whole(count)} ${code}`).join(', ') || 'none';
}
