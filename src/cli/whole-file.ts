// Output that appears whole or not at all. Half a CSV file opens just as well as a whole one.
import { randomBytes } from 'node:crypto';
import { createReadStream, createWriteStream, openSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SpillwayError } from '../client/error.ts';
import { CommandError } from './command-error.ts';

type Content = AsyncIterable<string | Uint8Array>;

/** Writes to the file `output`, or to standard output for `-`. An error calls the content by `noun`. */
export async function deliverWhole(noun: string, content: Content, output: string): Promise<void> {
  try {
    await (output === '-' ? printWhole(content) : saveWhole(content, output));
  } catch (error) {
    if (error instanceof SpillwayError || error instanceof CommandError) throw error;
    const { code, message, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EPIPE') return;
    const cause = syscall ? 'could not be written' : 'was cut off before its end';
    throw new CommandError(`The ${noun} ${cause} (${message}). No file was saved.`);
  }
}

async function saveWhole(content: Content, path: string): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false });
  // Renaming would replace a device, a pipe or a link, rather than write to it.
  if (existing && !existing.isFile())
    throw new CommandError(`${path} is not a file. Name one, or - for standard output.`);
  const target = existing ? realpathSync(path) : path;
  renameSync(await stage(content, dirname(target)), target);
}

/** Standard output is often a file too, so nothing is printed until everything has arrived. */
async function printWhole(content: Content): Promise<void> {
  await pipeline(createReadStream(await stage(content, tmpdir())), process.stdout, { end: false });
}

/** Writes a hidden file that only this user can read, and that goes away with the process. */
async function stage(content: Content, folder: string): Promise<string> {
  const path = join(folder, `.spillway-${randomBytes(6).toString('hex')}.partial`);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  }
  const fd = openSync(path, 'wx', 0o600);
  process.once('exit', () => rmSync(path, { force: true }));
  await pipeline(content, createWriteStream(path, { fd, flush: true }));
  return path;
}
