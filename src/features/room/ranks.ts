// The order of a room. docs/room.md states it exactly, and examples/room-rank.mjs recomputes it.
import { hash } from 'node:crypto';

/** Those who came before the start have ranks below this one. */
export const FIRST_LATE_RANK = 2 ** 40;
const RANKS_PER_MS = 1_024;

export interface Ranked {
  /** Lower goes first. */
  rank: number;
  /** Tells buyers apart in the counts, whenever they arrived. */
  fingerprint: number;
}

/** The lowest rank of those who arrive this long after the start. */
export function lateRank(afterStartMs: number): number {
  return FIRST_LATE_RANK + afterStartMs * RANKS_PER_MS;
}

export function rankOf(seed: string, buyerId: string, afterStartMs: number): Ranked {
  const digest = hash('sha256', `${seed}:${buyerId}`);
  const lot = Number.parseInt(digest.slice(0, 10), 16);
  return {
    rank: afterStartMs < 0 ? lot : lateRank(afterStartMs) + (lot % RANKS_PER_MS),
    fingerprint: Number.parseInt(digest.slice(10, 20), 16),
  };
}
