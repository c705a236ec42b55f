import type { Command } from 'commander';
import { formatTime, parseTime } from '../api/strings.ts';
import { spanOfDays, toWall } from '../api/wall-clock.ts';
import { pasted } from './arguments.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { deliverWhole } from './whole-file.ts';

const DAYS_AGO = new Map([
  ['today', 0],
  ['yesterday', 1],
]);

interface MoneyOptions extends ServerOptions {
  zone: string;
  sale?: string;
  output: string;
  verbatim?: boolean;
}

export function addMoneyCommand(program: Command): void {
  operatorCommand(program, 'money', "write a day's payments and refunds, of all sales, as CSV")
    .argument('<day>', 'such as 2027-02-06, today or yesterday', pasted)
    .argument('[last-day]', 'to write several days', pasted)
    // No default, because a server's own zone is seldom the one that the shop's days are counted in.
    .requiredOption('--zone <zone>', 'whose days are meant, such as Asia/Shanghai or UTC', pasted)
    .option('--sale <id>', 'only this sale', pasted)
    .option('--verbatim', 'for a program: without the guards that a spreadsheet needs')
    .option('-o, --output <file>', 'where to write, or - for standard output', '-')
    .action(async (day: string, lastDay: string | undefined, options: MoneyOptions) => {
      const { zone, sale: saleId, verbatim } = options;
      if (options.json) throw new CommandError('This command writes only CSV. For a program, add --verbatim.');
      if (!(await import('./sale/times.ts')).isZone(zone)) {
        throw new CommandError(`--zone is "${zone}", but must be a name such as Asia/Shanghai, or UTC.`);
      }
      const [first, last] = [readDay(day, zone), readDay(lastDay ?? day, zone)];
      if (last < first) throw new CommandError(`The last day, ${last}, is before the first.`);
      const admin = connect(options);
      async function* content(): AsyncGenerator<Uint8Array> {
        yield* await admin.moneyCsv({ ...spanOfDays(first, last, zone), saleId, verbatim });
      }
      await deliverWhole('export', content(), options.output);
    });
}

function readDay(typed: string, zone: string): string {
  const ago = DAYS_AGO.get(typed.toLowerCase());
  if (ago !== undefined) return formatTime(Date.parse(`${toWall(Date.now(), zone)}Z`) - ago * 86_400_000).slice(0, 10);
  if (!Number.isNaN(parseTime(`${typed}T00:00:00Z`))) return typed;
  throw new CommandError(`"${typed}" is no day. Give one such as 2027-02-06, today or yesterday.`);
}
