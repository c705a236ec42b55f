import { type Command, InvalidArgumentError, Option } from 'commander';
import { formatMoney } from '../../api/money.ts';
import type { Order } from '../../api/orders.ts';
import type { RequestLine } from '../../sale/model.ts';
import { futureTime, pasted, wholeNumber } from '../arguments.ts';
import { CommandError } from '../command-error.ts';
import { connect, operatorCommand, type ServerOptions } from '../connect.ts';
import { withTableOptions } from '../table-file.ts';
import { report } from '../terminal.ts';
import type { RefundsOptions } from './refunds.ts';

interface RefundOptions extends ServerOptions {
  refundId: string;
  restock?: true;
  writeOff?: true;
  quantity?: number;
  line?: RequestLine[];
  amount?: string;
}

/** A SKU may hold an equals sign itself, so the last one counts. */
function oneMoreLine(text: string, earlier: RequestLine[] = []): RequestLine[] {
  const at = text.lastIndexOf('=');
  if (at < 1) throw new InvalidArgumentError('Give a SKU and its units, such as adult=2.');
  return [...earlier, { sku: pasted(text.slice(0, at)), quantity: wholeNumber(text.slice(at + 1)) }];
}

/** An amount is typed as in a file of refunds. */
async function minorUnits(text: string, currency: string): Promise<number> {
  const { asMoney } = await import('../../formats/table/numbers.ts');
  try {
    return asMoney({ text, kind: 'untyped' }, currency);
  } catch (error) {
    throw new CommandError(`--amount: ${(error as Error).message}`);
  }
}

export function addChangeCommands(orders: Command): void {
  const onOrder = (name: string, description: string): Command =>
    operatorCommand(orders, name, description).argument('<order>', "the order's id", pasted);

  onOrder('cancel', 'cancel an unpaid order, for good').action(async (id: string, options: ServerOptions) =>
    reportOrder(options, await connect(options).cancel(id)),
  );

  onOrder('extend', 'give more time to pay')
    .requiredOption('--until <time>', 'a time with an offset, or a length from now such as 30m', futureTime)
    .action(async (id: string, options: ServerOptions & { until: string }) =>
      reportOrder(options, await connect(options).extend(id, options.until)),
    );

  onOrder('reduce', 'keep only a part of an unpaid order')
    .requiredOption('--keep <sku=units>', 'a line to keep, such as adult=2; may be repeated', oneMoreLine)
    .action(async (id: string, options: ServerOptions & { keep: RequestLine[] }) => {
      const order = await connect(options).reduce(id, options.keep);
      const lines = order.lines.map(({ sku, quantity }) => `${quantity} × ${sku}`).join(', ');
      report(options, order, [`${id} now has ${lines}, for ${formatMoney(order.amount, order.currency, 'en')}.`]);
    });

  onOrder('reinstate', 'fill an order that is due a refund, if stock and limits allow').action(
    async (id: string, options: ServerOptions) => reportOrder(options, await connect(options).reinstate(id)),
  );

  onOrder('refund', 'record a refund that the shop has made; this moves no money')
    .requiredOption('--refund-id <id>', "the shop's id of the refund, which makes a repeat harmless", pasted)
    .addOption(new Option('--restock', 'put the units back on sale').conflicts('writeOff'))
    .option('--write-off', 'keep the units off sale')
    .option('--quantity <count>', 'how many units (default: all that are left)', wholeNumber)
    .addOption(
      new Option('--line <sku=units>', 'these units of a basket; may be repeated')
        .argParser(oneMoreLine)
        .conflicts('quantity'),
    )
    .option('--amount <money>', "the money returned, such as 19.50, if less than the units' price", pasted)
    .action(async (id: string, options: RefundOptions) => {
      const { refundId, restock = false, writeOff, quantity, line: lines } = options;
      if (!restock && !writeOff) throw new CommandError('Say what becomes of the units: --restock or --write-off.');
      const admin = connect(options);
      const amount = options.amount ? await minorUnits(options.amount, (await admin.order(id)).currency) : undefined;
      reportOrder(options, await admin.refund(id, { refundId, restock, quantity, lines, amount }));
    });

  withTableOptions(
    operatorCommand(orders, 'refunds <file>', 'record the refunds in a CSV or xlsx file; moves no money'),
  )
    .addOption(new Option('--restock', 'put units back on sale, unless their row says otherwise').conflicts('writeOff'))
    .option('--write-off', 'keep units off sale, unless their row says otherwise')
    .option('--allow-fees', "accept an amount below its units' price, and record the rest as a fee")
    .option('--dry-run', 'only check the file, and add it up')
    .action(async (path: string, options: RefundsOptions) =>
      (await import('./refunds.ts')).recordRefunds(path, options),
    );

  onOrder('return-payment', 'record that a rejected payment was given back')
    .argument('<payment>', "the payment's id", pasted)
    .action(async (id: string, paymentId: string, options: ServerOptions) =>
      reportOrder(options, await connect(options).returnPayment(id, paymentId)),
    );
}

function reportOrder(options: ServerOptions, order: Order): void {
  const { id, status, payBy, quantity, refundedQuantity } = order;
  const due = status === 'UNPAID' ? `, and must be paid by ${payBy}` : '';
  const returned = formatMoney(order.refundedAmount, order.currency, 'en');
  const refunded =
    refundedQuantity > 0 ? ` Units refunded: ${refundedQuantity} of ${quantity}. Returned: ${returned}.` : '';
  report(options, order, [`${id} is ${status}${due}.${refunded}`]);
}
