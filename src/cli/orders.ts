import type { Command } from 'commander';
import type { Order } from '../api/orders.ts';
import { SpillwayError } from '../client/error.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { printable } from './terminal.ts';
import { printWhole, saveWhole } from './whole-file.ts';

export function addOrderCommands(program: Command): void {
  const orders = program.command('orders').description('get orders out');

  operatorCommand(orders, 'export <sale>', "write a sale's orders as CSV or, with --json, one JSON object a line")
    .option('-o, --output <file>', 'where to write, or - for standard output', '-')
    .action(async (saleId: string, options: ServerOptions & { output: string }) => {
      const admin = connect(options);
      async function* content(): AsyncGenerator<string | Uint8Array> {
        yield* options.json ? jsonLines(admin.orders(saleId)) : await admin.ordersCsv(saleId);
      }
      try {
        await (options.output === '-' ? printWhole(content()) : saveWhole(content(), options.output));
      } catch (error) {
        if (error instanceof SpillwayError || error instanceof CommandError) throw error;
        const { code, message, syscall } = error as NodeJS.ErrnoException;
        if (code === 'EPIPE') return;
        const cause = syscall ? 'could not be written' : 'was cut off before its end';
        throw new CommandError(`The export ${cause} (${message}). No file was saved.`);
      }
    });
}

async function* jsonLines(orders: AsyncIterable<Order>): AsyncGenerator<string> {
  for await (const order of orders) yield `${printable(JSON.stringify(order))}\n`;
}
