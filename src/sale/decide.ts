import { buy, fail } from './buy.ts';
import type { Command, Outcome } from './commands.ts';
import { type Changes, Draft, type State } from './draft.ts';
import { define, endNow, flipSwitch } from './edit.ts';
import { changeOrder } from './life-cycle.ts';
import { join, leave } from './line/join.ts';
import { closeDraw, finishDraw, serve } from './line/serve.ts';

export interface Decision {
  /** One for each command, in order. */
  outcomes: Outcome[];
  changes: Changes;
}

export type Decide = (state: State, commands: readonly Command[], now: number) => Decision;

/** The rules of a sale: what a batch of commands does to it. */
export const decide: Decide = (state, commands, now) => {
  const draft = new Draft(state, now);
  const outcomes = commands.map((command) => run(draft, command));
  return { outcomes, changes: draft.changes };
};

function run(draft: Draft, command: Command): Outcome {
  if (command.type === 'define') return define(draft, command);
  const { sale } = draft;
  if (sale === undefined) return { refused: 'unknown_sale' };
  switch (command.type) {
    case 'buy':
      return buy(draft, sale, command);
    case 'abandon':
      return draft.result(command.request.id) ?? fail(draft, command.request, 'internal_error');
    case 'switch':
      return flipSwitch(draft, sale, command);
    case 'end':
      return endNow(draft, sale);
    case 'join':
      return join(draft, sale, command);
    case 'leave':
      return leave(draft, sale, command);
    case 'serve':
      return serve(draft, sale, command);
    case 'closeDraw':
      return closeDraw(draft, sale);
    case 'finishDraw':
      return finishDraw(draft, sale, command);
    default:
      return changeOrder(draft, sale, command);
  }
}
