import type { Command } from 'commander';
import { futureTime } from './arguments.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import type { ApplyOptions } from './sale/apply.ts';
import { addCancelCommand } from './sale/cancel.ts';
import type { CopyOptions } from './sale/copy.ts';
import type { ExportOptions } from './sale/items.ts';
import type { ListOptions } from './sale/list.ts';
import { saleDetails, stateLine } from './sale/tables.ts';
import { withTableOptions } from './table-file.ts';
import { report } from './terminal.ts';

const SWITCHES = [
  ['pause', 'stop selling for now', 'pauseSale'],
  ['resume', 'sell again after a pause', 'resumeSale'],
  ['end', 'end a sale now; unpaid orders can still be paid', 'endSale'],
  ['archive', 'close an ended sale for good; its orders and payments stay', 'archiveSale'],
] as const;

// Schemas and the YAML library are imported where they are needed: they would double the time that `pause` takes.
export function addSaleCommands(program: Command): void {
  const sale = program.command('sale').description('create, change and look at sales');

  withTableOptions(
    operatorCommand(sale, 'apply <file>', 'create or update a sale from a YAML or JSON file, or - for standard input'),
  )
    .option('--items <file>', 'take the items from a CSV or xlsx file, with prices in major units')
    .option('--id <id>', "the sale's id (default: id in the file, or the file's name)")
    .option('--reschedule', 'count times such as +2h from now, although the sale has them already')
    .option('--dry-run', 'only show what would change')
    .action(async (path: string, options: ApplyOptions) => (await import('./sale/apply.ts')).apply(path, options));

  operatorCommand(sale, 'copy <id> <new-id>', 'make a new sale like another, with all its times moved')
    .requiredOption('--starts-at <time>', 'the new start: a time with an offset, or from now, such as 7d', futureTime)
    .option('--title <title>', 'the new title')
    .option('--draft', 'hide the copy from buyers')
    .option('--dry-run', 'only show how the copy would differ')
    .action(async (from: string, id: string, options: CopyOptions) =>
      (await import('./sale/copy.ts')).copy(from, id, options),
    );

  operatorCommand(sale, 'items <id>', "export a sale's items, as a file that `sale apply --items` takes")
    .option('-o, --output <file>', 'a .csv or .xlsx file (default: CSV on standard output)')
    .option('--chinese', 'write the headings in Chinese')
    .action(async (id: string, options: ExportOptions) => (await import('./sale/items.ts')).exportItems(id, options));

  operatorCommand(sale, 'list', 'list the sales that are on, are to come, or ended in the last 24 hours')
    .option('--all', 'list older sales too')
    .option('--state <states>', 'only these, with commas between them: scheduled, open, paused, ended, archived')
    .option('--from <time>', "only sales that end after this time, or after this day begins in this machine's zone")
    .option('--to <time>', 'only sales that start before this time, or before this day is over')
    .action(async (options: ListOptions) => (await import('./sale/list.ts')).list(options));

  operatorCommand(sale, 'show <id>', 'show a sale and its stock')
    .option('--definition', 'print only the definition, as a file that `sale apply` takes')
    .action(async (id: string, options: ServerOptions & { definition?: boolean }) => {
      const found = await connect(options).sale(id);
      if (options.definition) (await import('./sale/definition.ts')).printDefinition(found, options);
      else report(options, found, saleDetails(found));
    });

  addCancelCommand(sale);

  operatorCommand(sale, 'delete <id>', 'delete a sale that never had an order or a place in line').action(
    async (id: string, options: ServerOptions) => {
      await connect(options).deleteSale(id);
      report(options, { id, deleted: true }, [`${id} is deleted.`]);
    },
  );

  for (const [name, description, method] of SWITCHES) {
    operatorCommand(sale, `${name} <id>`, description).action(async (id: string, options: ServerOptions) => {
      const switched = await connect(options)[method](id);
      report(options, switched, [stateLine(switched)]);
    });
  }
}
