// The buyers that a command is about: typed as arguments, or listed in a file.
import type { Command } from 'commander';
import type { FileOptions } from '../formats/table/table.ts';
import { CommandError } from './command-error.ts';
import { readTableFile, withTableOptions } from './table-file.ts';

export interface BuyerOptions extends FileOptions {
  exact?: boolean;
  file?: string;
}

export function withBuyerOptions(command: Command): Command {
  return withTableOptions(command)
    .option('--file <file>', "a text, CSV or xlsx file of buyers' ids, or - for standard input")
    .option('--exact', 'take each id as it is, with its spaces and commas');
}

export async function buyersGiven(typed: string[], options: BuyerOptions, maxIds: number): Promise<string[]> {
  const named = options.exact ? typed : typed.map(plainId);
  if (options.file === undefined) return named;
  const { BUYER_HEADINGS, readIdList } = await import('../formats/table/id-list.ts');
  const column = { headings: BUYER_HEADINGS, maxIds };
  return [...named, ...(await readTableFile(options.file, (bytes) => readIdList(bytes, column, options)))];
}

/** `a,b` could be one id or two. Acting on the wrong one would look like success, so it is refused. */
function plainId(typed: string): string {
  const id = typed.trim();
  if (!/[\s,;，；、]/.test(id)) return id;
  throw new CommandError(`${JSON.stringify(id)} may be several ids. Give each as an argument, or add --exact.`);
}
