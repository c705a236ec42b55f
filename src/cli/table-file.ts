// A spreadsheet that is named on the command line.
import { createReadStream } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { TABLE_LIMITS, TableError } from '../formats/table/faults.ts';
import { CommandError } from './command-error.ts';

/** Adds the options that `FileOptions` has. */
export function withTableOptions(command: Command): Command {
  return command
    .option('--encoding <name>', 'of a CSV file that is not UTF-8, such as gb18030 from Chinese Excel', encodingName)
    .option('--sheet <name>', 'the sheet to read, if an xlsx file has several');
}

function encodingName(name: string): string {
  try {
    return new TextDecoder(name).encoding;
  } catch {
    throw new InvalidArgumentError('Give an encoding such as gb18030, big5, windows-1252 or utf-16le.');
  }
}

/** Hands `read` the file, or standard input for `-`, and puts the file's name before each fault. */
export async function readTableFile<T>(path: string, read: (bytes: Uint8Array) => Promise<T>): Promise<T> {
  const name = path === '-' ? 'stdin' : path;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
      chunks.push(chunk);
      size += chunk.length;
      // This is enough for the reader to refuse it.
      if (size > TABLE_LIMITS.fileBytes) break;
    }
  } catch (error) {
    throw new CommandError(`Cannot read ${name}: ${(error as Error).message}.`);
  }
  try {
    return await read(Buffer.concat(chunks));
  } catch (error) {
    if (!(error instanceof TableError)) throw error;
    throw new CommandError(...error.message.split('\n').map((line) => `${name}: ${line}`));
  }
}
