import type { Command } from 'commander';
import type { EntrantFilter, LineSummary, RemovalReport } from '../features/entrants/schemas.ts';
import { TABLE_LIMITS } from '../formats/table/faults.ts';
import { pasted } from './arguments.ts';
import { type BuyerOptions, buyersGiven, withBuyerOptions } from './buyer-ids.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { type ListOptions, listCommand, reportList } from './listing.ts';
import { jsonLines } from './orders.ts';
import { counted, fieldTable, report, table } from './terminal.ts';
import { deliverWhole } from './whole-file.ts';

type Filters = Omit<EntrantFilter, 'buyerId'> & { buyer?: string };

function withFilters(command: Command): Command {
  return command
    .option('--status <status>', 'such as ENTERED or REMOVED', (text) => pasted(text).toUpperCase())
    .option('--buyer <id>', 'of this buyer', pasted)
    .option('--sku <sku>', 'that name this item', pasted)
    .option('--network <name>', 'from this network, as "line count" names it', pasted);
}

const filterOf = ({ status, buyer, sku, network }: Filters): EntrantFilter => ({
  status,
  buyerId: buyer,
  sku,
  network,
});

export function addLineCommands(program: Command): void {
  const line = program.command('line').description('review, export and remove the places of a waitlist or a draw');

  withFilters(listCommand(line, 'list <sale>', 'list the places that match every filter')).action(
    (saleId: string, options: ListOptions & Filters) =>
      reportList(options, 'places', connect(options).places(saleId, filterOf(options)), (rows) =>
        table([
          ['STATUS', 'POSITION', 'JOINED', 'NETWORK', 'BUYER AND CHOICES'],
          ...rows.map(({ status, position, joinedAt, network, buyerId, quantity, skus }) => {
            return [
              status,
              String(position ?? '-'),
              joinedAt,
              network ?? '-',
              `${buyerId}  ${quantity} of ${skus.join(', ')}`,
            ];
          }),
        ]),
      ),
  );

  operatorCommand(line, 'count <sale>', 'count the places by status, item and network').action(
    async (saleId: string, options: ServerOptions) => {
      const summary = await connect(options).lineSummary(saleId);
      report(options, summary, summaryLines(summary));
    },
  );

  withFilters(operatorCommand(line, 'export <sale>', 'write the places as CSV or, with --json, one JSON object a line'))
    .option('-o, --output <file>', 'where to write, or - for standard output', '-')
    .action(async (saleId: string, options: ServerOptions & Filters & { output: string }) => {
      const [admin, filter] = [connect(options), filterOf(options)];
      async function* content(): AsyncGenerator<string | Uint8Array> {
        yield* options.json ? jsonLines(admin.places(saleId, filter)) : await admin.placesCsv(saleId, filter);
      }
      await deliverWhole('export', content(), options.output);
    });

  withBuyerOptions(
    operatorCommand(line, 'remove <sale> [buyers...]', 'remove places for good, and bar their buyers from the line'),
  )
    .requiredOption('--reason <text>', 'why, for your own records', pasted)
    .action(async (saleId: string, typed: string[], options: ServerOptions & BuyerOptions & { reason: string }) => {
      const buyerIds = await buyersGiven(typed, options, TABLE_LIMITS.rows);
      if (buyerIds.length === 0) throw new CommandError("Give at least one buyer's id, or --file.");
      const removal = await connect(options).removePlaces(saleId, { buyerIds, reason: options.reason });
      report(options, removal, removalLines(removal));
    });
}

function summaryLines({ byStatus, items, networks }: LineSummary): string[] {
  return [
    ...fieldTable(byStatus),
    '',
    ...table([
      ['PLACES', 'FIRST CHOICE', 'UNITS', 'SKU'],
      ...items.map((row) => [row.places, row.firstChoice, row.units, row.sku]),
    ]),
    '',
    ...(networks.length > 0
      ? table([['PLACES', 'NETWORK'], ...networks.map((row) => [row.places, row.network])])
      : ['No network is known to have several places in line.']),
  ];
}

function removalLines({ removed, alreadyRemoved, unmatched, notWaiting }: RemovalReport): string[] {
  const listed = (heading: string, ids: string[]): string[] =>
    ids.length === 0 ? [] : [`${heading} (${ids.length}):`, ...ids.map((id) => `  ${JSON.stringify(id)}`)];
  return [
    `Removed ${counted(removed, 'place')}.${alreadyRemoved > 0 ? ` Already removed: ${alreadyRemoved}.` : ''}`,
    ...listed('These ids match no place', unmatched),
    ...listed('These places were served, left or closed, and stay so', notWaiting),
  ];
}
