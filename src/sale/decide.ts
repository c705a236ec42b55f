import { archive, refuseIfArchived } from './archive.ts';
import { buy, fail, failById } from './buy.ts';
import { cancelItems } from './cancel-items.ts';
import type { Command, Outcome } from './commands.ts';
import { define, endNow, flipSwitch } from './edit.ts';
import { changeOrder } from './life-cycle.ts';
import { closeLine } from './line/close.ts';
import { closeDraw, finishDraw, publishHead, takeRound } from './line/draw.ts';
import { join, leave, remove } from './line/join.ts';
import { serve } from './line/serve.ts';
import { holdBack } from './quarantine.ts';
import { reenter } from './reenter.ts';
import { type Changes, type State, WorkingState } from './working-state.ts';

export interface Decision {
  /** One for each command, in order. */
  outcomes: Outcome[];
  changes: Changes;
}

export type Decide = (state: State, commands: readonly Command[], now: number) => Decision;

/** The rules of a sale: what a batch of commands does to it. */
export const decide: Decide = (state, commands, now) => {
  const working = new WorkingState(state, now);
  // A step of the line needs the state as it was loaded. So it goes first, or steady traffic would hold it up for ever.
  const step = commands.find(({ type }) => type === 'serve' || type === 'closeLine');
  const stepped = step && run(working, step);
  const outcomes = commands.map((command) => (stepped && command === step ? stepped : run(working, command)));
  return { outcomes, changes: working.changes };
};

function run(working: WorkingState, command: Command): Outcome {
  const { sale } = working;
  if (command.type === 'define') return (sale && refuseIfArchived(working, sale, command)) ?? define(working, command);
  if (sale === undefined) return { refused: 'unknown_sale' };
  const stopped = (working.quarantined && holdBack(working, sale, command)) || refuseIfArchived(working, sale, command);
  if (stopped) return stopped;
  switch (command.type) {
    case 'buy':
      return buy(working, sale, command);
    case 'abandon':
      return working.result(command.request.id) ?? fail(working, command.request, command.code ?? 'internal_error');
    case 'abandonById':
      return working.result(command.requestId) ?? failById(working, command.requestId, 'internal_error');
    case 'reenter':
      return reenter(working, sale, command);
    case 'switch':
      return flipSwitch(working, sale, command);
    case 'end':
      return endNow(working, sale);
    case 'cancelItems':
      return cancelItems(working, sale, command);
    case 'archive':
      return archive(working, sale);
    case 'join':
      return join(working, sale, command);
    case 'leave':
      return leave(working, sale, command);
    case 'remove':
      return remove(working, sale, command);
    case 'serve':
      return serve(working, sale, command);
    case 'closeLine':
      return closeLine(working, sale);
    case 'closeDraw':
      return closeDraw(working, sale);
    case 'publishHead':
      return publishHead(working, sale, command);
    case 'takeRound':
      return takeRound(working, sale, command);
    case 'finishDraw':
      return finishDraw(working, sale, command);
    default:
      return changeOrder(working, sale, command);
  }
}
