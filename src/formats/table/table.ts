// Rows under headings, from a CSV or xlsx file as a spreadsheet saves it. It runs in Node and in a browser.
import type { Cell, Cells } from './cells.ts';
import { csvRows, DELIMITERS, decode, firstRows } from './csv.ts';
import {
  columnName,
  type Fault,
  type Place,
  quoted,
  refuse,
  type Sentence,
  TABLE_LIMITS,
  TableError,
} from './faults.ts';
import { isWorkbook, xlsxSheets } from './xlsx.ts';

export interface FileOptions {
  /** Of a CSV file. The default is UTF-8. */
  encoding?: string;
  /** Of a workbook. It is needed only if several sheets have the headings. */
  sheet?: string;
}

export interface Layout {
  /** Each column's name, and its other headings. Case, spaces, dashes and brackets do not matter in a heading. */
  columns: Readonly<Record<string, readonly string[]>>;
  required: readonly string[];
  maxRows: number;
  /** The name for any other heading, or null to leave its column out. Without an answer, the heading is refused. */
  other?(heading: string): string | null | undefined;
}

/** Columns that people keep for themselves. */
const NOTES = /^(?:#|(?:notes?|comments?|remarks?|备注|序号)$)/i;

export function headingKey(heading: string): string {
  return heading
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_*:()[\]-]/g, '');
}

type Columns = ReadonlyMap<string, Required<Place>>;

export class Row {
  readonly number: number;
  readonly #cells: Cells;
  readonly #columns: Columns;
  readonly #faults: Fault[];

  constructor(number: number, cells: Cells, columns: Columns, faults: Fault[]) {
    this.number = number;
    this.#cells = cells;
    this.#columns = columns;
    this.#faults = faults;
  }

  /** The names of the columns that the file has. */
  get names(): string[] {
    return [...this.#columns.keys()];
  }

  placeOf(name: string): Place {
    return { ...this.#columns.get(name), row: this.number };
  }

  has(name: string): boolean {
    return this.#cell(name) !== undefined;
  }

  /** Undefined for a blank cell, and for a faulty one. `readTable` then throws, with the faults of all rows. */
  get<T>(name: string, read: (cell: Cell) => T): T | undefined {
    const cell = this.#cell(name);
    try {
      return cell && read(cell);
    } catch (error) {
      if (!(error instanceof TableError)) throw error;
      for (const { say } of error.faults) this.refuse(name, say);
      return undefined;
    }
  }

  refuse(name: string, say: Sentence): void {
    this.#faults.push({ say, place: this.placeOf(name) });
  }

  #cell(name: string): Cell | undefined {
    return this.#cells[this.#columns.get(name)?.column ?? -1];
  }
}

/** What `read` makes of each row that is not blank. Throws a TableError if anything is wrong. */
export async function readTable<T>(
  bytes: Uint8Array,
  layout: Layout,
  options: FileOptions,
  read: (row: Row) => T,
): Promise<T[]> {
  return readRows(await loadRows(bytes, layout, options), layout, read);
}

/** All rows of the table. The headings tell which sheet it is on, or which delimiter it has. */
export async function loadRows(bytes: Uint8Array, layout: Layout, { encoding, sheet }: FileOptions): Promise<Cells[]> {
  if (bytes.length > TABLE_LIMITS.fileBytes) refuse((words) => words.tooLarge(TABLE_LIMITS.fileBytes / 2 ** 20));
  if (!isWorkbook(bytes)) {
    const text = decode(bytes, encoding);
    const scores = DELIMITERS.map((delimiter) => findHeadings(firstRows(text, delimiter), layout).score);
    return csvRows(text, DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ',');
  }
  const sheets = (await xlsxSheets(bytes)).filter(({ rows }) => rows.length > 0);
  const listed = (some: typeof sheets): string => some.map(({ name }) => quoted(name)).join(', ');
  if (sheet !== undefined) {
    const named = sheets.find(({ name }) => name.toLowerCase() === sheet.toLowerCase());
    return named?.rows ?? refuse((words) => words.noSheet(quoted(sheet), listed(sheets)));
  }
  const found = sheets.map(({ rows }) => findHeadings(rows, layout).required);
  const best = sheets.filter((_, index) => found[index] === Math.max(...found));
  if (best.length <= 1) return best[0]?.rows ?? [];
  throw new TableError([{ say: (words) => words.severalSheets(listed(best)) }], {
    sheets: best.map(({ name }) => name),
  });
}

function namesByKey({ columns }: Layout): Map<string, string> {
  return new Map(
    Object.entries(columns).flatMap(([name, others]) => [name, ...others].map((each) => [headingKey(each), name])),
  );
}

/** The first row that has the most of the required headings. A title may stand above it. Its index is -1 if none has any. */
export function findHeadings(
  rows: readonly Cells[],
  layout: Layout,
): { index: number; required: number; score: number } {
  const names = namesByKey(layout);
  let best = { index: -1, required: 0, score: 0 };
  for (const [index, cells] of rows.slice(0, TABLE_LIMITS.rowsAboveHeadings + 1).entries()) {
    const found = new Set(cells.map((cell) => cell && names.get(headingKey(cell.text))));
    const required = layout.required.filter((name) => found.has(name)).length;
    if (required > best.required) best = { index, required, score: required * TABLE_LIMITS.cells + cells.length };
  }
  return best;
}

export function readRows<T>(rows: readonly Cells[], layout: Layout, read: (row: Row) => T): T[] {
  const { index } = findHeadings(rows, layout);
  const headings = rows[index] ?? refuse((words) => words.noHeadings(layout.required.join(', ')));
  const columns = readHeadings(headings, index + 1, layout);
  const faults: Fault[] = [];
  const values: T[] = [];
  for (const [at, cells] of rows.entries()) {
    if (at <= index || !cells.some(Boolean)) continue;
    // Files that were joined have their headings again.
    if (cells.length === headings.length && cells.every((cell, column) => cell?.text === headings[column]?.text))
      continue;
    if (faults.length > TABLE_LIMITS.faults) break;
    if (values.length === layout.maxRows) refuse((words) => words.tooManyRows(layout.maxRows));
    const row = new Row(at + 1, cells, columns, faults);
    const stray = cells.findIndex((cell, column) => cell && !headings[column]);
    // Even blank extra cells are refused: a comma inside a value has moved the cells after it.
    if (cells.length > headings.length) faults.push({ say: (words) => words.extraCells, place: { row: row.number } });
    else if (stray >= 0) faults.push({ say: (words) => words.noHeading, place: { row: row.number, column: stray } });
    else {
      for (const name of layout.required) if (!row.has(name)) row.refuse(name, (words) => words.required);
      values.push(read(row));
    }
  }
  if (faults.length > 0) throw new TableError(faults);
  return values.length > 0 ? values : refuse((words) => words.noRows);
}

function readHeadings(headings: Cells, row: number, layout: Layout): Columns {
  const names = namesByKey(layout);
  const columns = new Map<string, Required<Place>>();
  const faults: Fault[] = [];
  for (const [column, cell] of headings.entries()) {
    if (cell === undefined || faults.length > TABLE_LIMITS.faults) continue;
    const place = { row, column, heading: cell.text };
    const name = names.get(headingKey(cell.text)) ?? (NOTES.test(cell.text) ? null : layout.other?.(cell.text));
    if (name === null) continue;
    const earlier = columns.get(name ?? '');
    if (name === undefined)
      faults.push({ place, say: (words) => words.unknownColumn(Object.keys(layout.columns).join(', ')) });
    else if (earlier) faults.push({ place, say: (words) => words.repeatedColumn(columnName(earlier.column)) });
    else columns.set(name, place);
  }
  for (const name of layout.required.filter((each) => !columns.has(each))) {
    faults.push({ place: { row }, say: (words) => words.missingColumn(name) });
  }
  if (faults.length > 0) throw new TableError(faults);
  return columns;
}
