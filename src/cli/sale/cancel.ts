import type { Command } from 'commander';
import { formatMoney } from '../../api/money.ts';
import { pasted } from '../arguments.ts';
import { connect, operatorCommand, type ServerOptions } from '../connect.ts';
import { counted, report } from '../terminal.ts';

interface CancelOptions extends ServerOptions {
  reason: string;
  sku?: string[];
  dryRun?: boolean;
}

const oneMore = (sku: string, earlier: string[] = []): string[] => [...earlier, pasted(sku)];

export function addCancelCommand(sale: Command): void {
  operatorCommand(sale, 'cancel <id>', 'cancel a sale or some items for good, with their orders')
    .requiredOption('--reason <text>', "for the orders' timelines and the activity log", pasted)
    .option('--sku <sku>', 'only this item; may be repeated', oneMore)
    .option('--dry-run', 'only count the orders that would change')
    .action(async (id: string, options: CancelOptions) => {
      const { reason, sku: skus, dryRun } = options;
      const done = await connect(options).cancelSale(id, { reason, skus, dryRun });
      const { cancelled, refundDue, withOtherItems, amountDue, currency } = done;
      const owed = `${counted(refundDue, 'order')} as due a refund of ${formatMoney(amountDue, currency, 'en')} in all`;
      report(options, done, [
        dryRun
          ? `This would cancel ${counted(cancelled, 'order')}, and mark ${owed}. Nothing was changed.`
          : `Cancelled ${counted(cancelled, 'order')}, and marked ${owed}.`,
        ...(withOtherItems > 0 ? [`Baskets among them that lose their other items too: ${withOtherItems}.`] : []),
      ]);
    });
}
