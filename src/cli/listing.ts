import type { Command } from 'commander';
import { wholeNumber } from './arguments.ts';
import { operatorCommand, type ServerOptions } from './connect.ts';
import { report } from './terminal.ts';

const DEFAULT_ROWS = 50;

export interface ListOptions extends ServerOptions {
  limit: number;
}

/** A command that shows the first rows of a list of any length. */
export function listCommand(parent: Command, usage: string, description: string): Command {
  return operatorCommand(parent, usage, description).option(
    '--limit <count>',
    'the most rows to show',
    wholeNumber,
    DEFAULT_ROWS,
  );
}

/** With --json, the rows stand under `name`. A list that was cut short always says so. */
export async function reportList<T>(
  options: ListOptions,
  name: string,
  list: AsyncIterable<T>,
  linesOf: (rows: T[]) => string[],
): Promise<void> {
  const rows: T[] = [];
  let more = false;
  for await (const row of list) {
    more = rows.length >= options.limit;
    if (more) break;
    rows.push(row);
  }
  const lines = rows.length > 0 ? linesOf(rows) : [];
  if (more) lines.push('There are more. Raise --limit to see them.');
  report(options, { [name]: rows, more }, lines.length > 0 ? lines : ['Nothing found.']);
}
