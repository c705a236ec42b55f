import type { Command } from 'commander';
import type { FileOptions } from '../formats/table/table.ts';
import { pasted, wordList } from './arguments.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { type ListOptions, listCommand, reportList } from './listing.ts';
import { readTableFile, withTableOptions } from './table-file.ts';
import { report, table } from './terminal.ts';

interface ChangeOptions extends ServerOptions, FileOptions {
  range?: string[];
  exact?: boolean;
  file?: string;
}

const CHANGES = [
  { name: 'add', method: 'block', key: 'added', done: 'Blocked', rest: 'Already blocked' },
  { name: 'remove', method: 'unblock', key: 'removed', done: 'Unblocked', rest: 'Were not blocked' },
] as const;

export function addBlockCommands(program: Command): void {
  const blocks = program.command('blocks').description('block and unblock buyers and address ranges');

  listCommand(blocks, 'list', 'list what is blocked, newest first')
    .argument('[value]', 'only this buyer or range', pasted)
    .action((value: string | undefined, options: ListOptions) =>
      reportList(options, 'blocks', connect(options).blocks({ value }), (rows) =>
        table([['KIND', 'SINCE', 'BY', 'BLOCKED'], ...rows.map((row) => [row.kind, row.at, row.actor, row.value])]),
      ),
    );

  for (const { name, method, key, done, rest } of CHANGES) {
    withTableOptions(
      operatorCommand(blocks, `${name} [buyers...]`, `${method} buyers by their ids, and address ranges`),
    )
      .option('--file <file>', "a text, CSV or xlsx file of buyers' ids, or - for standard input")
      .option('--range <range>', 'an address or a CIDR range; may be repeated', wordList)
      .option('--exact', 'take each id as it is, with its spaces and commas')
      .action(async (typed: string[], options: ChangeOptions) => {
        const listed = options.file === undefined ? [] : await buyersIn(options.file, options);
        const buyers = [...(options.exact ? typed : typed.map(plainId)), ...listed];
        const given = new Set(buyers).size + new Set(options.range).size;
        if (given === 0) throw new CommandError("Give at least one buyer's id, --file or --range.");
        const changed = await connect(options)[method]({ buyers, ranges: options.range });
        const others = changed < given ? ` ${rest}: ${given - changed}.` : '';
        report(options, { [key]: changed }, [`${done} ${changed}.${others}`]);
      });
  }
}

async function buyersIn(path: string, options: FileOptions): Promise<string[]> {
  const { BUYER_HEADINGS, readIdList } = await import('../formats/table/id-list.ts');
  const { MAX_BLOCKS } = await import('../features/blocks/schemas.ts');
  return readTableFile(path, (bytes) => readIdList(bytes, { headings: BUYER_HEADINGS, maxIds: MAX_BLOCKS }, options));
}

/** `a,b` could be one id or two. Blocking the wrong one would look like success, so it is refused. */
function plainId(typed: string): string {
  const id = typed.trim();
  if (!/[\s,;，；、]/.test(id)) return id;
  throw new CommandError(`${JSON.stringify(id)} may be several ids. Give each as an argument, or add --exact.`);
}
