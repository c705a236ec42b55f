import { createReadStream } from 'node:fs';
import { parseJson } from '../../features/draw/shape.ts';
import { CommandError } from '../command-error.ts';

export const STDIN = '-';
/** Above the page of the largest sale, which is one way to keep a head. */
const MAX_JSON_BYTES = 32 * 1_024 * 1_024;

export const nameOf = (path: string): string => (path === STDIN ? 'stdin' : path);

export async function* bytesOf(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === STDIN ? process.stdin : createReadStream(path);
  } catch (error) {
    throw new CommandError(`Cannot read ${nameOf(path)}: ${(error as Error).message}.`);
  }
}

export async function readJson(path: string): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bytesOf(path)) {
    size += chunk.length;
    if (size > MAX_JSON_BYTES) throw new CommandError(`${nameOf(path)} has over ${MAX_JSON_BYTES} bytes.`);
    chunks.push(chunk);
  }
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new CommandError(`${nameOf(path)} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
  const value = parseJson(text);
  if (value === undefined) throw new CommandError(`${nameOf(path)} is not JSON.`);
  return value;
}
