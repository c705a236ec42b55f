// A buyer's standing in a waiting room, from the room's public answer. The engine uses the same functions.

/** Points of a rank and how many buyers have a lower one, in order. Between two points, buyers are spread evenly. */
export type Curve = readonly (readonly [rank: number, count: number])[];

const POLL_MS = { least: 1_000, most: 10_000 };

export function countBelow(curve: Curve, rank: number): number {
  let [low, high] = [0, curve.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((curve[middle]?.[0] ?? 0) <= rank) low = middle + 1;
    else high = middle;
  }
  const [before, after] = [curve[low - 1], curve[low]];
  if (before === undefined || after === undefined) return before?.[1] ?? 0;
  return before[1] + ((after[1] - before[1]) * (rank - before[0])) / (after[0] - before[0]);
}

export interface Standing {
  admitted: boolean;
  /** From 1, and 0 once admitted. */
  position: number;
  waitSeconds: number;
}

export function standingOf(room: { frontier: number; crowd: Curve; placesPerMinute: number }, rank: number): Standing {
  if (rank < room.frontier) return { admitted: true, position: 0, waitSeconds: 0 };
  const position = Math.round(countBelow(room.crowd, rank) - countBelow(room.crowd, room.frontier)) + 1;
  return { admitted: false, position, waitSeconds: Math.ceil((60 * position) / room.placesPerMinute) };
}

/** How long to pause before the next look at the room. `random`, from 0 to 1, keeps a crowd from asking together. */
export function pollPauseMs(waitSeconds: number, random: number): number {
  return Math.min(Math.max(waitSeconds * 250, POLL_MS.least), POLL_MS.most) * (0.75 + random / 2);
}
