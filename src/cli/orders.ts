import type { Command } from 'commander';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { addChangeCommands } from './orders/change.ts';
import { addLookCommands } from './orders/look.ts';
import { printable } from './terminal.ts';
import { deliverWhole } from './whole-file.ts';

export function addOrderCommands(program: Command): void {
  const orders = program.command('orders').description('find, change and export orders');
  addLookCommands(orders);
  addChangeCommands(orders);

  operatorCommand(orders, 'export <sale>', "write a sale's orders as CSV or, with --json, one JSON object a line")
    .option('-o, --output <file>', 'where to write, or - for standard output', '-')
    .option('--lines', 'a row for each line of each order')
    .action(async (saleId: string, options: ServerOptions & { output: string; lines?: boolean }) => {
      const admin = connect(options);
      async function* content(): AsyncGenerator<string | Uint8Array> {
        yield* options.json
          ? jsonLines(admin.orders(saleId))
          : await admin.ordersCsv(saleId, { rows: options.lines ? 'lines' : undefined });
      }
      await deliverWhole('export', content(), options.output);
    });
}

export async function* jsonLines(rows: AsyncIterable<object>): AsyncGenerator<string> {
  for await (const row of rows) yield `${printable(JSON.stringify(row))}\n`;
}
