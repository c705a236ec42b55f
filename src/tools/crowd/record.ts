// What a crowd tells its recorder.

import type { Order } from '../../api/orders.ts';
import type { Place } from '../../features/line/schemas.ts';
import type { RoomPlace } from '../../features/room/schemas.ts';

export type Step =
  | 'page'
  | 'enter'
  | 'room'
  | 'token'
  | 'buy'
  | 'poll'
  | 'reduce'
  | 'pay'
  | 'refund'
  | 'cancel'
  | 'join'
  | 'place'
  | 'leave';

export interface Line {
  sku: string;
  quantity: number;
}

/** What one buyer asks for. Several lines are a basket. */
export type Selection = readonly Line[];

/** The members of the API's answers that a buyer reads. Which are there depends on the step. */
export interface Reply extends Partial<Omit<Order, 'status'>>, Partial<Pick<Place, 'skus'>>, Partial<RoomPlace> {
  status?: string | number;
  code?: string;
  shed?: boolean;
  token?: string;
  requestId?: string;
  order?: Order;
}

/** One HTTP call and what came of it. */
export interface Answer {
  /** Counts arrivals, from 0. */
  buyer: number;
  selection: Selection;
  step: Step;
  origin: string;
  /** The request or order that the call is about, once there is one. */
  id: string | undefined;
  /** Milliseconds since 1970. */
  sentAt: number;
  tookMs: number;
  /** 0 when no whole answer came. The reply's `code` then says why. */
  status: number;
  retryAfterMs: number | undefined;
  reply: Reply;
}

/** Whether a purchase with this answer may have been taken, and has no result yet. */
export function leavesDoubt({ status, reply }: Pick<Answer, 'status' | 'reply'>): boolean {
  return status === 0 || status === 202 || (status >= 500 && !reply.shed);
}

export interface Departure {
  buyer: number;
  /** `ordered` is an order that the buyer walked away from. `gave_up` leaves the last call's outcome unknown. */
  outcome: 'paid' | 'cancelled' | 'ordered' | 'refused' | 'failed' | 'left_line' | 'gave_up';
  /** Why, for `refused` and `failed`. */
  code?: string | undefined;
  /** How long after its time the buyer arrived. If this is large, the generator was the limit, not the engine. */
  lateMs: number;
}

export interface Recorder {
  answer(answer: Answer): void;
  departure(departure: Departure): void;
}
