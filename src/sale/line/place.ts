// The values of the line. docs/line.md tells how it works.
import { awaitsDraw, type Counter, drawCalledOff, type Holders, lineEndOf, type Sale } from '../model.ts';

/** What a buyer asks the line for. */
export interface PlaceRequest extends Holders {
  /** Becomes the order's id. */
  id: string;
  /** The most wanted first. The place gets one of them. */
  skus: readonly string[];
  quantity: number;
  channel: string;
  trace: string;
  /** A keyed hash of the network that the request came from, if that is known. */
  network?: string | undefined;
}

export interface Place extends PlaceRequest {
  status: 'WAITING' | 'SERVED' | 'LEFT' | 'CLOSED' | 'REMOVED';
  joinedAt: number;
  /** Lower is served first. Null until the draw, and once the place has stopped waiting. */
  turn: number | null;
  /** Its rank in the draw. */
  drawn: number | null;
  /** The item that the draw gave it, while it waits for its order. */
  won: string | null;
  /** Why the shop removed it. */
  reason?: string | undefined;
  /** What the draw gave this buyer, once the fields above no longer show it. Read it with `lotOf`. */
  lot?: Lot | undefined;
}

/** A place as the draw left it. */
export type Lot = Pick<Place, 'id' | 'skus' | 'quantity' | 'channel' | 'trace' | 'joinedAt' | 'won'> & {
  drawn: number;
};

/** Undefined for a buyer who was not in the draw. It never changes, so the draw's events can be made from it later. */
export function lotOf({ lot, id, skus, quantity, channel, trace, joinedAt, drawn, won }: Place): Lot | undefined {
  return lot ?? (drawn === null ? undefined : { id, skus, quantity, channel, trace, joinedAt, drawn, won });
}

/** How far the serving of a sale's line has got. */
export interface Line {
  waiting: number;
  lastTurn: number;
  /** A pass over the line is under way, and has looked at every turn up to `cursor`. */
  serving: boolean;
  cursor: number;
  /** The earliest time for the next order, under pacing. */
  nextAt: number;
  /** Shows whether a read of the gate is stale. It rises on each recall, and when a request for a recalled item ends. */
  recalls: number;
  /** What `recalls` became when units were last recalled. */
  lastRecall: number;
  /**
   * The counters that were offered again during this pass, each with the units that the pass may still hand out. Their
   * other units wait for the next pass, because a place before `cursor` may want them.
   */
  reoffered?: readonly (readonly [name: string, units: number])[] | undefined;
  /** No waiting place wants more units than this. Absent if it is not known. */
  largestQuantity?: number | undefined;
  /** No waiting place has run out of slots before this time. Absent if none ever will. */
  slotEndsAt?: number | undefined;
  /** The last buyer whose place the present closing has looked at, or `true` once the line's end has closed all. */
  closed?: string | true | undefined;
}

export const EMPTY_LINE: Line = {
  waiting: 0,
  lastTurn: 0,
  serving: false,
  cursor: 0,
  nextAt: 0,
  recalls: 0,
  lastRecall: 0,
};

/** The next stretch of the line: the waiting places up to turn `upTo` that could want what is kept, in order. */
export interface Stretch {
  places: readonly Place[];
  upTo: number;
}

/** The next places that the closing of a line looks at, whatever their status. */
export interface PageToClose {
  places: readonly Place[];
  last: boolean;
}

/** Begins a pass at the front of the line, with every unit that is kept. */
export const FROM_THE_FRONT = { cursor: 0, reoffered: undefined } as const;

/** Of a counter's units that are not a winner's, those that the present pass may hand out. */
export function unitsInPass(line: Line, name: string, kept: number): number {
  return Math.min(kept, line.reoffered?.find(([each]) => each === name)?.[1] ?? kept);
}

/** From when the line has places to close. Entrants are not closed while their draw is still to be held. */
export function lineEndsAt(sale: Sale, line: Line): number | null {
  const toBeDrawn = awaitsDraw(sale) && !drawCalledOff(sale);
  if (line.waiting === 0 || line.closed === true || toBeDrawn) return null;
  return Math.min(lineEndOf(sale), line.slotEndsAt ?? Number.POSITIVE_INFINITY);
}

/** The earliest of these ends, as a line stores it. */
export function earliestEnd(ends: readonly (number | undefined)[]): number | undefined {
  const earliest = Math.min(...ends.map((end) => end ?? Number.POSITIVE_INFINITY));
  return Number.isFinite(earliest) ? earliest : undefined;
}

export function mustClose(sale: Sale, line: Line, now: number): boolean {
  return now >= (lineEndsAt(sale, line) ?? Number.POSITIVE_INFINITY);
}

/** When an open draw closes. A draft is not drawn, and nor is a sale that was ended before its draw. */
export function closesAt(sale: Sale): number | null {
  const { drawAt = null, visibility } = sale.terms;
  return sale.draw?.stage === 'open' && visibility !== 'draft' && !drawCalledOff(sale) ? drawAt : null;
}

/** A time that is always in the past. */
const AT_ONCE = 0;

/** When the scheduler next has something to do for this line, if ever. */
export function lineDueAt(sale: Sale, line: Line): number | null {
  const { paused, draw } = sale;
  if (draw?.stage === 'closed') return AT_ONCE;
  if (draw?.stage === 'open') return closesAt(sale) ?? lineEndsAt(sale, line);
  const endsAt = lineEndsAt(sale, line);
  return line.serving && !paused ? Math.min(line.nextAt, endsAt ?? line.nextAt) : endsAt;
}

/** The line cannot claim more units than are available, or than it wants. The rest go on sale. */
export function withinBounds(counter: Counter): Counter {
  if (counter.kept === 0 && counter.recalled === 0) return counter;
  const most = Math.min(counter.available, counter.wanted);
  const kept = Math.min(counter.kept, most);
  return { ...counter, kept, recalled: Math.min(counter.recalled, most - kept) };
}
