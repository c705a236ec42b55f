import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { type Document, isScalar, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { SaleId } from '../../api/common.ts';
import type { SaleInput } from '../../api/sales.ts';
import { createAjv, violationOf } from '../../api/validation.ts';
import { SALE_SHAPE, type Shape } from '../../features/sales/shape.ts';
import { SALE_ID_PATTERN } from '../../sale/ids.ts';
import { LIMITS } from '../../sale/limits.ts';
import { CommandError } from '../command-error.ts';
import { type Fault, quoted, Reader } from './document.ts';
import { isZone, mapTimes, readTime } from './times.ts';

/** Twice what the API takes, for comments and indentation. */
const MAX_FILE_BYTES = 2 * LIMITS.adminBodyBytes;
const MAX_FAULTS_SHOWN = 20;
const STDIN = '-';

// `$schema` is how a JSON file tells an editor what to check it against.
const FILE_SHAPE = {
  ...SALE_SHAPE,
  properties: { id: SaleId, ...SALE_SHAPE.properties, timeZone: { type: 'string' }, $schema: { type: 'string' } },
};

const SHAPE_WITHOUT_ITEMS = {
  ...FILE_SHAPE,
  properties: { ...FILE_SHAPE.properties, items: { ...SALE_SHAPE.properties?.items, minItems: 0 } },
  required: SALE_SHAPE.required?.filter((name) => name !== 'items'),
};

type FileValue = SaleInput & { id?: string; timeZone?: string; $schema?: string };

export interface SaleFile {
  id: string;
  input: SaleInput;
  /** The fields whose times were counted from now, such as `slots[0].startsAt`. */
  relative: ReadonlySet<string>;
  /** `file:line` for a field as the API names it, such as `items[2].stock`. */
  locate(field: string | undefined): string;
}

/** With `needsItems` false, the caller has the items from elsewhere, and must put them in. */
export async function readSaleFile(path: string, givenId: string | undefined, needsItems = true): Promise<SaleFile> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === STDIN ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new Error(`a sale file may have at most ${MAX_FILE_BYTES / 2 ** 20} MiB`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw new CommandError(`Cannot read ${nameOf(path)}: ${(error as Error).message}.`);
  }
  return parseSaleFile(Buffer.concat(chunks), path, givenId, Date.now(), needsItems);
}

/** JSON is YAML too, so one parser reads both, and both get line numbers and the check for repeated fields. */
export function parseSaleFile(
  bytes: Uint8Array,
  path: string,
  givenId?: string,
  now = Date.now(),
  needsItems = true,
): SaleFile {
  const name = nameOf(path);
  const text = decode(bytes, name).replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const at = (offset: number | undefined): string =>
    offset === undefined ? name : `${name}:${lineCounter.linePos(offset).line}`;
  const stopAt = (faults: Fault[]): void => {
    if (faults.length === 0) return;
    const lines = faults.sort((a, b) => a.offset - b.offset).map(({ offset, message }) => `${at(offset)}: ${message}`);
    const more = lines.splice(MAX_FAULTS_SHOWN).length;
    throw new CommandError(...lines, ...(more > 0 ? [`And ${more} more.`] : []));
  };

  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  // Only the first syntax error is shown, because it usually causes the others.
  const syntax = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]).slice(0, 1);
  stopAt(syntax.map((error) => syntaxFault(error, text)));
  const [document, ...others] = documents.filter((each) => !isEmpty(each));
  if (document === undefined) throw new CommandError(`${name} is empty. See examples/sale.yaml for a sale file.`);
  stopAt(others.map(({ range }) => ({ offset: range[0], message: 'Another document starts. Give each sale a file.' })));

  const shape = needsItems ? FILE_SHAPE : SHAPE_WITHOUT_ITEMS;
  const reader = new Reader(document, text);
  const typed = reader.read(document.contents, shape, '') as FileValue;
  stopAt(reader.faults);
  const { value, relative } = readTimes(typed, reader, now);
  stopAt(reader.faults);
  checkValues(value, shape, reader);
  stopAt(reader.faults);

  const { id, timeZone: _zone, $schema: _schema, ...input } = value;
  const locate = (field: string | undefined): string => at(field === undefined ? undefined : reader.offsetOf(field));
  if (id !== undefined && givenId !== undefined && id !== givenId) {
    throw new CommandError(`${locate('id')}: id is ${quoted(id)}, but --id is ${quoted(givenId)}. Remove one of them.`);
  }
  return { id: id ?? idFromOutside(path, givenId), input, relative, locate };
}

function nameOf(path: string): string {
  return path === STDIN ? 'stdin' : path;
}

function decode(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new CommandError(`${name} is not UTF-8 text. Save it again with the encoding UTF-8.`);
  }
}

function isEmpty({ contents }: Document): boolean {
  return contents === null || (isScalar(contents) && contents.value === null);
}

const SYNTAX_ADVICE: readonly (readonly [line: RegExp, fix: string])[] = [
  [/^\s*(```|\/\/|\/\*)/, 'Remove this line. A comment starts with #.'],
  [/[\u00a0\u3000：]/, 'It holds a no-break or full-width space or colon. Type plain ones.'],
  [/^ *\t/, 'Indent with spaces, and check the commas and brackets.'],
  [/^/, 'Check the indentation, commas and brackets, and quote text that holds ": " or starts with a symbol.'],
];

function syntaxFault({ pos: [offset], message }: YAMLError, text: string): Fault {
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1).split('\n', 1)[0] ?? '';
  const fix = SYNTAX_ADVICE.find(([pattern]) => pattern.test(line))?.[1];
  return { offset, message: `${message}, at ${quoted(line.trim())}. ${fix}` };
}

function readTimes(typed: FileValue, reader: Reader, now: number): { value: FileValue; relative: Set<string> } {
  const relative = new Set<string>();
  const zone = typed.timeZone?.trim();
  if (zone !== undefined && !isZone(zone)) {
    reader.refuseField('timeZone', 'but must be UTC or the name of a zone, such as Asia/Shanghai or Europe/London');
    return { value: typed, relative };
  }
  const value = mapTimes(typed, undefined, (text, field) => {
    const reading = readTime(text, zone, now);
    if ('fault' in reading) reader.refuseField(field, reading.fault);
    else if (reading.relative) relative.add(field);
    return 'time' in reading ? reading.time : text;
  });
  return { value, relative };
}

/** The API's own schema, applied here so that a dry run finds these faults too, and all of them at once. */
function checkValues(value: unknown, shape: Shape, reader: Reader): void {
  const ajv = createAjv({ allErrors: true, validateSchema: false });
  ajv.validate(shape, value);
  for (const { field, fault } of (ajv.errors ?? []).map(violationOf)) reader.refuseField(field, `but ${fault}`);
}

function idFromOutside(path: string, givenId: string | undefined): string {
  // The extension is required, or `/dev/stdin` and the shell's `/dev/fd/63` would name sales.
  const id = givenId ?? /^(.*)\.(?:ya?ml|json)$/i.exec(basename(path))?.[1];
  if (id !== undefined && new RegExp(SALE_ID_PATTERN).test(id)) return id;
  const cause = givenId === undefined ? `${nameOf(path)} does not name the sale` : `--id is ${quoted(givenId)}`;
  const { description } = SaleId as { description?: string };
  throw new CommandError(`${cause}. Give it an id, in the file or with --id: ${description}.`);
}
