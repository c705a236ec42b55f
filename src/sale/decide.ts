import { buy } from './buy.ts';
import type { Command, Outcome } from './commands.ts';
import { type Changes, Draft, type State } from './draft.ts';
import { define, endNow, flipSwitch } from './edit.ts';
import { changeOrder } from './life-cycle.ts';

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
    case 'switch':
      return flipSwitch(draft, sale, command);
    case 'end':
      return endNow(draft, sale);
    default:
      return changeOrder(draft, sale, command);
  }
}

/** What `decide` will look up. The buyer and the item of each result found are needed as well. */
export interface Needs {
  ids: Set<string>;
  buyerIds: Set<string>;
  skus: Set<string>;
  allItems: boolean;
}

export function needsOf(commands: readonly Command[]): Needs {
  const needs: Needs = { ids: new Set(), buyerIds: new Set(), skus: new Set(), allItems: false };
  for (const command of commands) {
    if (command.type === 'define') needs.allItems = true;
    if ('orderId' in command) needs.ids.add(command.orderId);
    if (command.type !== 'buy') continue;
    needs.ids.add(command.request.id);
    needs.buyerIds.add(command.request.buyerId);
    needs.skus.add(command.request.sku);
  }
  return needs;
}
