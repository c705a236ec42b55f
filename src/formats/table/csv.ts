import { CsvError, parse } from 'csv-parse/sync';
import { type Cells, cellOf } from './cells.ts';
import { refuse, TABLE_LIMITS, TableError } from './faults.ts';

export const DELIMITERS = [',', ';', '\t', '|', '，'] as const;

export function decode(bytes: Uint8Array, encoding = 'utf-8'): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new TableError([{ say: (words) => words.notText(encoding.toUpperCase()) }], { encoding: true });
  }
}

const OPTIONS = { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, trim: true };
const SAMPLE_LENGTH = 100_000;

const toCells = (records: string[][]): Cells[] =>
  records.map((record) => record.map((text) => cellOf(text, 'untyped')));

/** The first rows, to look for the headings in. With the wrong delimiter, quotes are out of place, which is no fault. */
export function firstRows(text: string, delimiter: string): Cells[] {
  const lines = text.slice(0, SAMPLE_LENGTH).split(/\r\n?|\n/, TABLE_LIMITS.rowsAboveHeadings + 1);
  return lines.flatMap((line) => toCells(parse(line, { ...OPTIONS, delimiter, skip_records_with_error: true })));
}

/** Stray quotes are refused. A reader that forgives them can take the next rows for a part of one cell. */
export function csvRows(whole: string, delimiter: string): Cells[] {
  const { rows, cells } = TABLE_LIMITS;
  const text = withoutBlankEnd(whole, delimiter);
  const tooMany = (): never => refuse((words) => words.tooManyCells(rows, cells));
  if (text.split(delimiter, cells + 1).length > cells) tooMany();
  try {
    const records = parse(text, { ...OPTIONS, delimiter, to: rows + 1 });
    return records.length > rows ? tooMany() : toCells(records);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return refuse((words) => words.badQuote, { row: Number(error.records) + 1, column: Number(error.index) });
  }
}

/** A spreadsheet saves every row that was ever formatted, which can be a million. */
function withoutBlankEnd(text: string, delimiter: string): string {
  let end = text.length;
  for (let at = end - 1; at >= 0 && `\r\n ${delimiter}`.includes(text.charAt(at)); at--) {
    if (text[at] === '\r' || text[at] === '\n') end = at;
  }
  return text.slice(0, end);
}
