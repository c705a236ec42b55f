import { createReadStream } from 'node:fs';
import { CommandError } from '../command-error.ts';

export const STDIN = '-';
/** Above the heading of a sale with the most items and the longest SKUs. */
const MAX_LINE_LENGTH = 4 * 1_024 * 1_024;

export const nameOf = (path: string): string => (path === STDIN ? 'stdin' : path);

/** The lines of a UTF-8 file, some at a time and without its BOM. Unlike readline, it bounds a line's length. */
export async function* linesOf(path: string): AsyncGenerator<string[]> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let rest = '';
  try {
    for await (const chunk of path === STDIN ? process.stdin : createReadStream(path)) {
      const lines = decoder.decode(chunk, { stream: true }).split('\n');
      lines[0] = rest + lines[0];
      if (lines[0].length > MAX_LINE_LENGTH) throw new Error(`a line has over ${MAX_LINE_LENGTH} characters`);
      rest = lines.pop() ?? '';
      yield lines;
    }
    yield [rest + decoder.decode()];
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw new CommandError(`Cannot read ${nameOf(path)}: ${message}.`);
    throw new CommandError(`${nameOf(path)} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
