import { type Command, Option } from 'commander';
import type { Order } from '../../api/orders.ts';
import { futureTime, pasted, wholeNumber } from '../arguments.ts';
import { CommandError } from '../command-error.ts';
import { connect, operatorCommand, type ServerOptions } from '../connect.ts';
import { report } from '../terminal.ts';

interface RefundOptions extends ServerOptions {
  refundId: string;
  restock?: true;
  writeOff?: true;
  quantity?: number;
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

  onOrder('reinstate', 'fill an order that is due a refund, if stock and limits allow').action(
    async (id: string, options: ServerOptions) => reportOrder(options, await connect(options).reinstate(id)),
  );

  onOrder('refund', 'record a refund that the shop has made; this moves no money')
    .requiredOption('--refund-id <id>', "the shop's id of the refund, which makes a repeat harmless", pasted)
    .addOption(new Option('--restock', 'put the units back on sale').conflicts('writeOff'))
    .option('--write-off', 'keep the units off sale')
    .option('--quantity <count>', 'how many units (default: all that are left)', wholeNumber)
    .action(async (id: string, options: RefundOptions) => {
      const { refundId, restock = false, writeOff, quantity } = options;
      if (!restock && !writeOff) throw new CommandError('Say what becomes of the units: --restock or --write-off.');
      reportOrder(options, await connect(options).refund(id, { refundId, restock, quantity }));
    });

  onOrder('return-payment', 'record that a rejected payment was given back')
    .argument('<payment>', "the payment's id", pasted)
    .action(async (id: string, paymentId: string, options: ServerOptions) =>
      reportOrder(options, await connect(options).returnPayment(id, paymentId)),
    );
}

function reportOrder(options: ServerOptions, order: Order): void {
  const { id, status, payBy, quantity, refundedQuantity } = order;
  const due = status === 'UNPAID' ? `, and must be paid by ${payBy}` : '';
  const refunded = refundedQuantity > 0 ? ` Units refunded: ${refundedQuantity} of ${quantity}.` : '';
  report(options, order, [`${id} is ${status}${due}.${refunded}`]);
}
