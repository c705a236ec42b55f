// One step of a room: from the counts to the board that every instance reads. It does no I/O.
import type { Curve } from '../../client/standing.ts';
import { type Counts, crowdOf, enteredOf, evenCrowd } from './counts.ts';
import { simplify, totalOf } from './curve.ts';
import { advance, type Facts, firstPace, type Pace } from './pace.ts';

export const STEP_EVERY_MS = 500;
/** A new frontier applies this long after its step. Every instance has read it by then, so they all agree. */
export const NOTICE_MS = 400;
const BOARD_POINTS = 128;
const MINUTE_MS = 60_000;
const HISTORY_EVERY_MS = 2_000;

export interface Board {
  frontier: number;
  next: { frontier: number; from: number };
  crowd: Curve;
  turnout: number;
}

export const EMPTY_BOARD: Board = { frontier: 0, next: { frontier: 0, from: 0 }, crowd: [], turnout: 1 };

export interface Progress {
  board: Board;
  /** From the start on. */
  pace?: Pace | undefined;
  /** How many had been admitted, at times over the last minute. */
  history: readonly (readonly [at: number, admitted: number])[];
}

export const NO_PROGRESS: Progress = { board: EMPTY_BOARD, history: [] };

export function frontierAt({ frontier, next }: Board, now: number): number {
  return now >= next.from ? next.frontier : frontier;
}

/** Any number of schedulers may call this. A call that comes too soon after another changes nothing. */
export function step(progress: Progress, counts: Counts, facts: Omit<Facts, 'crowd' | 'admitted'>): Progress {
  const { now, startsAt } = facts;
  if (now < progress.board.next.from) return progress;
  const { frontier } = progress.board.next;
  const crowd = crowdOf(counts, frontier);
  if (now < startsAt) {
    // Before the start, the ranks are as secret as the seed. Only their number is shown.
    return { ...progress, board: { ...progress.board, crowd: evenCrowd(totalOf(crowd)) } };
  }

  const admitted = counts.admitted.total;
  const pace = advance(progress.pace ?? firstPace(now), { ...facts, crowd, admitted });
  const history = progress.history.filter(([at]) => at >= now - MINUTE_MS);
  if (now - (history.at(-1)?.[0] ?? 0) >= HISTORY_EVERY_MS) history.push([now, admitted]);
  const next = { frontier: pace.frontier, from: now + NOTICE_MS };
  return { board: { frontier, next, crowd: simplify(crowd, BOARD_POINTS), turnout: pace.turnout }, pace, history };
}

export interface Figures {
  entered: number;
  waiting: number;
  admitted: number;
  admittedLastMinute: number;
}

export function figuresOf({ board, history }: Progress, counts: Counts, now: number): Figures {
  const admitted = counts.admitted.total;
  const minuteAgo = history.find(([at]) => at >= now - MINUTE_MS)?.[1] ?? admitted;
  return {
    entered: enteredOf(counts),
    waiting: Math.round(totalOf(crowdOf(counts, board.next.frontier))),
    admitted,
    admittedLastMinute: Math.max(admitted - minuteAgo, 0),
  };
}
