// Moves a room's frontier so that buyers really come through at the operator's pace. It does no I/O.
import { type Curve, countBelow } from '../../client/standing.ts';
import { rankAfter } from './curve.ts';
import { lateRank } from './ranks.ts';

/** A working gateway has stored an entry by then. */
const REPORTED_MS = 1_000;
/** An entry that is not stored by then is taken to be lost with its gateway. */
const LOST_MS = 5_000;
/** A longer time between two steps means that the scheduler or the database was away. */
const GAP_MS = 3_000;
/** The usual time from the frontier passing a buyer until that buyer is counted as admitted. */
const TRAVEL_MS = 3_000;
/** The turnout is an average over this much of the pace, or over this many places if that is more. */
const MEMORY = { ms: 10_000, places: 20 };
const TURNOUT = { least: 0.1, most: 3 };
/** A shortfall or an excess is made up for up to `mostMs` of the pace, over about `overMs`, at up to `speed` times the pace. */
const CATCH_UP = { mostMs: 10_000, overMs: 4_000, speed: 1.5 };
/** If nobody at all comes, buyers may be unable to reach the gateways. The speed then starts low, and rises slowly. */
const SILENCE = { afterMs: 5_000, afterBuyers: 5, speed: 2, oneMoreEveryMs: 15_000 };

/** A *place* is a counted entry. Its buyer may have walked away, or have been counted twice. */
export interface Pace {
  /** Ranks below this one are admitted. */
  frontier: number;
  at: number;
  /** Since when the steps have had no gap. */
  steadySince: number;
  /** The buyers who have come through, and when the last one did. */
  admitted: number;
  admittedAt: number;
  /** The buyers who come through for each place that the frontier passes. */
  turnout: number;
  /** Places that the frontier may still pass. */
  credit: number;
  /** Places that were passed so lately that their buyers are not expected yet. */
  underway: number;
  /** The buyers that the pace has allowed, less those who came through. */
  owed: number;
}

export interface Facts {
  now: number;
  startsAt: number;
  admitPerMinute: number;
  paused: boolean;
  crowd: Curve;
  admitted: number;
}

export function firstPace(now: number): Pace {
  const times = { at: now, steadySince: now, admittedAt: now };
  return { ...times, frontier: 0, admitted: 0, turnout: 1, credit: 1, underway: 0, owed: 1 };
}

const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);

export function advance(before: Pace, facts: Facts): Pace {
  const { now, paused, crowd } = facts;
  const perMs = facts.admitPerMinute / 60_000;
  const elapsedMs = clamp(now - before.at, 0, CATCH_UP.mostMs);
  const pace = observe(before, facts, elapsedMs);
  const { turnout } = pace;

  const bound = Math.max(perMs * CATCH_UP.mostMs, 2);
  const expected = turnout * (pace.underway + pace.credit);
  const shortfall = clamp(pace.owed + (paused ? 0 : perMs * elapsedMs) - expected, -bound, bound);
  if (paused) return { ...pace, admittedAt: now, owed: Math.min(shortfall, 0) + expected };

  const wantedPerMs = clamp(perMs + shortfall / Math.max(CATCH_UP.overMs, 1 / perMs), 0, CATCH_UP.speed * perMs);
  const placesPerMs = Math.min(wantedPerMs / turnout, topSpeed(now - pace.admittedAt, perMs) * perMs);
  const allowed = pace.credit + placesPerMs * Math.min(elapsedMs, GAP_MS);
  const limit = countedUpTo(pace, facts);
  const behind = countBelow(crowd, pace.frontier);
  const frontier = Math.max(pace.frontier, Math.min(rankAfter(crowd, behind + allowed), limit));
  const passed = countBelow(crowd, frontier) - behind;

  // A room in which nobody waits saves up nothing, or it would let the next wave through at once.
  const credit = clamp(allowed - passed, 0, Math.max(perMs * 1_000, 1));
  const underway = pace.underway + passed;
  const idle = limit > 0 && frontier >= limit;
  const owed = idle ? Math.min(shortfall, 0) + turnout * (underway + credit) : shortfall + expected;
  return { ...pace, frontier, credit, underway, owed, admittedAt: idle ? now : pace.admittedAt };
}

/** Compares the buyers who came through since the last step with the places that were due. */
function observe(pace: Pace, { now, admitted, admitPerMinute }: Facts, elapsedMs: number): Pace {
  const came = admitted - pace.admitted;
  const due = pace.underway * (1 - Math.exp(-elapsedMs / TRAVEL_MS));
  const memory = Math.max((MEMORY.ms * admitPerMinute) / 60_000, MEMORY.places);
  return {
    ...pace,
    at: now,
    steadySince: now - pace.at > GAP_MS ? now : pace.steadySince,
    admitted,
    admittedAt: came > 0 ? now : pace.admittedAt,
    turnout: clamp((pace.turnout * memory + came) / (memory + due), TURNOUT.least, TURNOUT.most),
    underway: pace.underway - due,
    owed: pace.owed - came,
  };
}

/** As a multiple of the pace. */
function topSpeed(silentMs: number, perMs: number): number {
  const silent = silentMs > Math.max(SILENCE.afterMs, SILENCE.afterBuyers / perMs);
  return Math.min(1 / TURNOUT.least, silent ? SILENCE.speed + silentMs / SILENCE.oneMoreEveryMs : Infinity);
}

/** The rank up to which the counts are complete. Beyond it, the frontier would let in buyers that nobody has counted. */
function countedUpTo({ steadySince }: Pace, { now, startsAt, crowd }: Facts): number {
  const rankAt = (time: number): number => (time < startsAt ? 0 : lateRank(time - startsAt));
  const reported = Math.min(rankAt(now - REPORTED_MS), crowd.at(-1)?.[0] ?? 1);
  return now - steadySince < LOST_MS ? reported : Math.max(reported, rankAt(now - LOST_MS));
}
