// The values of the line. docs/line.md tells how it works.
import { drawCalledOff, type Item, type Sale } from '../model.ts';

/** What a buyer asks the line for. */
export interface PlaceRequest {
  /** Becomes the order's id. */
  id: string;
  buyerId: string;
  /** The most wanted first. The place gets one of them. */
  skus: readonly string[];
  quantity: number;
  channel: string;
  trace: string;
}

export interface Place extends PlaceRequest {
  status: 'WAITING' | 'SERVED' | 'LEFT';
  joinedAt: number;
  /** Lower is served first. Null until the draw, and once the place has stopped waiting. */
  turn: number | null;
  /** Its rank in the draw. */
  drawn: number | null;
  /** The item that the draw gave it, while it waits for its order. */
  won: string | null;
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
  if (draw?.stage === 'open') return closesAt(sale);
  return line.serving && !paused ? line.nextAt : null;
}

/** The line cannot claim more units than are available, or than it wants. The rest go on sale. */
export function withinBounds(item: Item): Item {
  if (item.kept === 0 && item.recalled === 0) return item;
  const most = Math.min(item.available, item.wanted);
  const kept = Math.min(item.kept, most);
  return { ...item, kept, recalled: Math.min(item.recalled, most - kept) };
}
