// An archived sale never sells again, and keeps no holdings. Money can still be recorded on its orders.
import { buy } from './buy.ts';
import type { Archive, Command, Outcome, Refusal } from './commands.ts';
import { lineDueAt } from './line/place.ts';
import { endOf, type Sale } from './model.ts';
import type { WorkingState } from './working-state.ts';

const ARCHIVED: Refusal = { refused: 'archived' };

export function archive(working: WorkingState, sale: Sale): Outcome<Archive> {
  if (sale.archivedAt !== undefined) return { changed: false };
  const detail = reasonToWait(working, sale);
  if (detail) return { refused: 'invalid_state', detail };
  working.changes.sale = { ...sale, revision: sale.revision + 1, archivedAt: working.now };
  return { changed: true };
}

function reasonToWait(working: WorkingState, sale: Sale): string | undefined {
  if (sale.terms.rehearsal) return 'A rehearsal is removed, not archived.';
  if (working.now < endOf(sale)) return 'The sale has not ended. End it first.';
  const unpaid = working.items().reduce((units, item) => units + item.unpaid, 0);
  if (unpaid > 0) return `The sale has unpaid units: ${unpaid}. Wait until their orders expire, or cancel them.`;
  if (working.line.waiting > 0 || lineDueAt(sale, working.line) !== null) {
    return "The sale's line or draw is not finished. Resume the sale if it is paused, and try again in a moment.";
  }
  return undefined;
}

/** The answer to a command that would edit an archived sale, or give units to an order. Undefined if it may run. */
export function refuseIfArchived(working: WorkingState, sale: Sale, command: Command): Outcome | undefined {
  if (sale.archivedAt === undefined) return undefined;
  switch (command.type) {
    case 'define':
    case 'switch':
      return ARCHIVED;
    case 'buy':
      return buy(working, sale, { ...command, veto: command.veto ?? 'ended' });
    case 'reinstate':
      return working.result(command.orderId)?.status === 'REFUND_DUE' ? ARCHIVED : undefined;
    case 'reenter': {
      const known = working.result(command.request.id)?.status;
      const holdsUnits = command.status === 'UNPAID' || command.status === 'PAID';
      return holdsUnits && known !== command.status ? ARCHIVED : undefined;
    }
    default:
      return undefined;
  }
}
