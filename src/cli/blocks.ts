import type { Command } from 'commander';
import { pasted, wordList } from './arguments.ts';
import { type BuyerOptions, buyersGiven, withBuyerOptions } from './buyer-ids.ts';
import { CommandError } from './command-error.ts';
import { connect, operatorCommand, type ServerOptions } from './connect.ts';
import { type ListOptions, listCommand, reportList } from './listing.ts';
import { report, table } from './terminal.ts';

interface ChangeOptions extends ServerOptions, BuyerOptions {
  range?: string[];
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
    withBuyerOptions(
      operatorCommand(blocks, `${name} [buyers...]`, `${method} buyers by their ids, and address ranges`),
    )
      .option('--range <range>', 'an address or a CIDR range; may be repeated', wordList)
      .action(async (typed: string[], options: ChangeOptions) => {
        const { MAX_BLOCKS } = await import('../features/blocks/schemas.ts');
        const buyers = await buyersGiven(typed, options, MAX_BLOCKS);
        const given = new Set(buyers).size + new Set(options.range).size;
        if (given === 0) throw new CommandError("Give at least one buyer's id, --file or --range.");
        const changed = await connect(options)[method]({ buyers, ranges: options.range });
        const others = changed < given ? ` ${rest}: ${given - changed}.` : '';
        report(options, { [key]: changed }, [`${done} ${changed}.${others}`]);
      });
  }
}
