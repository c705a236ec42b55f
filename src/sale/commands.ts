import type { Definition, Request, ResultRecord } from './model.ts';

export type RefusalCode =
  | 'unknown_sale'
  | 'unknown_item'
  | 'token_reused'
  | 'token_expired'
  | 'not_started'
  | 'ended'
  | 'paused'
  | 'limit_reached'
  | 'sold_out'
  | 'stock_below_held'
  | 'edit_refused'
  | 'precondition_failed';

/** A command that changed nothing, named for the rule that it broke. */
export interface Refusal {
  refused: RefusalCode;
  detail?: string;
  field?: string;
  /** With `limit_reached`: the units that this buyer may still buy. */
  allowance?: number;
  /** With `sold_out`: the units left, fewer than were asked for. */
  available?: number;
}

export function isRefusal(value: object): value is Refusal {
  return 'refused' in value;
}

/** A purchase as the gateway passes it on. */
export interface Attempt {
  request: Request;
  /** The gateway's own reason to refuse. It yields to a known result, so that a winner always gets the order. */
  veto?: RefusalCode | undefined;
}

export interface Buy extends Attempt {
  type: 'buy';
  /** The gate reserved the units: the window and the pause were judged there, and the buyer was told to wait. */
  admitted: boolean;
}

export interface Define {
  type: 'define';
  saleId: string;
  definition: Definition;
  /** The revisions that the caller means to replace, `any` existing one, or `none`. */
  expect?: readonly number[] | 'any' | 'none' | undefined;
}

export interface Switch {
  type: 'switch';
  paused: boolean;
}

export type Command = Buy | Define | Switch;

export interface Edited {
  created: boolean;
}

interface Outcomes {
  buy: ResultRecord;
  define: Edited;
  switch: Edited;
}

export type Outcome<C extends Command = Command> = Outcomes[C['type']] | Refusal;
