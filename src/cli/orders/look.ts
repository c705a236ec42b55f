import type { Command } from 'commander';
import { formatMoney } from '../../api/money.ts';
import type { Order, OrderDetail } from '../../api/orders.ts';
import type { OrderFilter } from '../../client/admin.ts';
import type { Findings } from '../../features/search/schemas.ts';
import { pasted } from '../arguments.ts';
import { connect, operatorCommand, type ServerOptions } from '../connect.ts';
import { type ListOptions, listCommand, reportList } from '../listing.ts';
import { fieldTable, report, table } from '../terminal.ts';

interface Filters extends ListOptions, Pick<OrderFilter, 'status'> {
  sale?: string;
  buyer?: string;
  toReturn?: boolean;
}

export function addLookCommands(orders: Command): void {
  operatorCommand(orders, 'find', 'find the orders, places and purchases of an id')
    .argument('<id>', 'of a buyer, a payment, an order, a request or a place', pasted)
    .action(async (id: string, options: ServerOptions) => {
      const found = await connect(options).search(id);
      report(options, found, findingLines(found));
    });

  listCommand(orders, 'list', 'list the orders that match every filter')
    .option('--sale <id>', 'in this sale', pasted)
    .option('--buyer <id>', 'of this buyer', pasted)
    .option('--status <status>', 'such as UNPAID or REFUND_DUE', (text) => pasted(text).toUpperCase())
    .option('--to-return', 'with a rejected payment that is still to be given back')
    .action((options: Filters) => {
      const { sale: saleId, buyer: buyerId, status, toReturn } = options;
      const found = connect(options).searchOrders({
        saleId,
        buyerId,
        status,
        payment: toReturn ? 'rejected' : undefined,
      });
      return reportList(options, 'orders', found, orderTable);
    });

  operatorCommand(orders, 'show', 'show an order and its timeline')
    .argument('<order>', "the order's id", pasted)
    .action(async (id: string, options: ServerOptions) => {
      const order = await connect(options).order(id);
      report(options, order, orderDetails(order));
    });
}

function orderTable(orders: readonly Order[]): string[] {
  return table([
    ['ORDER', 'SALE', 'STATUS', 'UNITS', 'AMOUNT', 'BUYER AND ITEMS'],
    ...orders.map(({ id, saleId, status, quantity, amount, currency, buyerId, lines }) => {
      const items = lines.map((line) => `${line.quantity} × ${line.sku}`).join(', ');
      return [id, saleId, status, quantity, formatMoney(amount, currency, 'en'), `${buyerId}  ${items}`];
    }),
  ]);
}

function orderDetails({ timeline, ...fields }: OrderDetail): string[] {
  const steps = timeline.map(({ at, type, actor, ...rest }) => {
    return [at, type, actor, Object.keys(rest).length > 0 ? JSON.stringify(rest) : ''];
  });
  return [...fieldTable(fields), '', ...table([['AT', 'EVENT', 'BY', 'DETAILS'], ...steps])];
}

function findingLines({ orders, places, requests, blocked, complete }: Findings): string[] {
  const lines = [
    ...(orders.length > 0 ? orderTable(orders) : []),
    ...places.map(({ id, saleId, status }) => `Place ${id} in ${saleId} is ${status}.`),
    ...requests.map(({ requestId, saleId, status, code }) => {
      return `Request ${requestId} in ${saleId} is ${status}${code ? ` (${code})` : ''}.`;
    }),
  ];
  if (lines.length === 0) lines.push('Nothing found.');
  if (blocked) lines.push('A buyer with this id is blocked.');
  if (!complete) lines.push('The search is not complete: Redis did not answer, or there was too much to search.');
  return lines;
}
