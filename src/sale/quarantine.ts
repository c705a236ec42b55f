// What may happen while the ledger is in quarantine: operators mend it, and nothing else changes.
import { buy } from './buy.ts';
import type { Command, Outcome } from './commands.ts';
import { BUYER, endOf, type Sale } from './model.ts';
import type { WorkingState } from './working-state.ts';

/** A command that is not named here waits, so a new kind of command is safe until someone decides otherwise. */
const FOR_OPERATORS: ReadonlySet<Command['type']> = new Set([
  'switch',
  'end',
  'cancelItems',
  'withdraw',
  'closeLine',
  'remove',
  'pay',
  'reinstate',
  'cancel',
  'extend',
  'reduce',
  'refund',
  'returnPayment',
  'reenter',
]);

/** The answer to a command that must wait for the end of the quarantine. Undefined if the command may run. */
export function holdBack(working: WorkingState, sale: Sale, command: Command): Outcome | undefined {
  if (command.type === 'buy') {
    // An admitted request is not stored as FAILED, because its id may be that of a lost order. It keeps its
    // reservation, and comes again after the quarantine.
    const veto = command.veto ?? (working.now < endOf(sale) ? 'paused' : 'ended');
    return buy(working, sale, { ...command, admitted: false, veto });
  }
  // A refusal is final only once it is stored. Until then an earlier attempt may win, so the outcome is unknown.
  if (command.type === 'abandon') return working.result(command.request.id) ?? { refused: 'busy' };
  const fromBuyer = 'actor' in command && command.actor === BUYER;
  return FOR_OPERATORS.has(command.type) && !fromBuyer ? undefined : { refused: 'paused' };
}
