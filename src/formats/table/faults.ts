// What can be wrong with a table, and where. The console gives these sentences in Chinese too.

export const TABLE_LIMITS = {
  fileBytes: 16 * 2 ** 20,
  /** Of the parts of an xlsx file that are read. */
  unpackedBytes: 64 * 2 ** 20,
  zipParts: 2_000,
  rows: 200_000,
  cells: 2_000_000,
  rowsAboveHeadings: 30,
  faults: 20,
} as const;

const AS_TEXT = 'Format the column as Text and type it again';

export const ENGLISH = {
  place: (row: number, column?: string, heading?: string): string =>
    `row ${row}${column ? `, column ${column}` : ''}${heading ? ` (${heading})` : ''}: `,
  more: 'There are more faults after these.',
  tooLarge: (mib: number): string => `The file is larger than ${mib} MiB.`,
  unpacksTooLarge: (mib: number, parts: number): string =>
    `The workbook unpacks to more than ${mib} MiB or ${parts} parts. Copy the table into a new workbook.`,
  tooManyCells: (rows: number, cells: number): string =>
    `The file reaches past ${rows} rows or ${cells} cells. Copy the table into a new file.`,
  tooManyRows: (most: number): string => `The table has more than ${most} rows.`,
  notText: (encoding: string): string =>
    `The file is not ${encoding} text. Save it as "CSV UTF-8" or xlsx, or name its encoding: --encoding gb18030 for CSV from Chinese Excel, windows-1252 for Western Excel, or utf-16le for "Unicode Text".`,
  notXlsx: 'The file is damaged, has a password, or is not xlsx or CSV. Save it again as xlsx or CSV.',
  badQuote:
    'A quotation mark is out of place or not closed. Put the whole cell in "quotes", and double each " inside it.',
  noSheet: (name: string, names: string): string => `There is no sheet ${name}. The file has: ${names}.`,
  severalSheets: (names: string): string => `Several sheets could be meant: ${names}. Choose one with --sheet.`,
  noHeadings: (names: string): string => `No row of headings was found. The table needs the headings ${names}.`,
  missingColumn: (name: string): string => `The heading ${name} is missing.`,
  unknownColumn: (names: string): string =>
    `This heading is not known. To leave the column out, put # before it. The headings are ${names}.`,
  repeatedColumn: (other: string): string => `This heading means the same as the one in column ${other}.`,
  noHeading: 'This column has no heading. Give it one, or delete it.',
  extraCells:
    'This row has more cells than the headings. Put "quotes" around a cell that holds a comma or a semicolon.',
  noRows: 'The table has no rows.',
  required: 'This cell must not be empty.',
  errorCell: (text: string): string => `The cell has no value, only ${text}. Correct it, and save from a spreadsheet.`,
  mergedCell: 'This cell is merged with the ones below. Unmerge them, and give each row its own value.',
  dateCell: (text: string): string => `The spreadsheet has made this a date or a time, ${text}. ${AS_TEXT}.`,
  numberCell: (text: string): string => `The spreadsheet has made this ${text}, and may have changed it. ${AS_TEXT}.`,
  converted: (text: string): string =>
    `${text} looks like an id that a spreadsheet has made a date or a number. ${AS_TEXT}. If it is right, put ' before it.`,
  badId: (text: string, bytes: number): string =>
    `${text} must be an id of 1 to ${bytes} bytes, without line breaks, tabs or other control characters.`,
  notWhole: (text: string): string => `${text} must be a whole number, such as 1000.`,
  notAmount: (text: string, currency: string): string => `${text} must be an amount in ${currency}, in plain digits.`,
  ambiguous: (text: string, thousands: string): string =>
    `In ${text}, the mark could be for decimals or for thousands. Write ${thousands}, or use a decimal point and fewer decimals.`,
  decimals: (text: string, currency: string, digits: number): string =>
    `${text} would have to be rounded: ${currency} has ${digits} decimal places.`,
  rounded: (text: string): string => `The spreadsheet may have rounded ${text}. Format the column as Number.`,
  notFlag: (text: string): string => `${text} must be TRUE or FALSE.`,
  notJson: (text: string, example: string): string => `${text} must be JSON such as ${example}.`,
  notUrl: (text: string): string => `${text} must be an http or https URL.`,
  range: (text: string, least: string, most: string): string => `${text} must be from ${least} to ${most}.`,
  tooLong: (most: number): string => `The text is longer than ${most} characters.`,
  tooManyEntries: (most: number): string => `There may be at most ${most} entries.`,
  noStock: 'An item needs a stock, or a pool.',
  repeated: (text: string, row: number): string => `${text} is in row ${row} too.`,
  belowPrice: 'The original price must not be below the price.',
  needsHeading: (name: string): string =>
    `Without headings, a list must have one id in each row. Put the heading ${name} above the ids.`,
  headingNotFirst: (name: string): string =>
    `This looks like a heading, but ids may stand above it. Put the heading ${name} in the first row.`,
  notAnId: (text: string, name: string): string =>
    `${text} looks like a heading or a total. Delete the row. If the ids have no heading, put ${name} above them.`,
};

export type Wording = typeof ENGLISH;
export type Sentence = (words: Wording) => string;

export interface Place {
  /** From 1, as a spreadsheet shows it. */
  row: number;
  /** From 0. */
  column?: number;
  heading?: string;
}

export interface Fault {
  say: Sentence;
  place?: Place;
}

/** What the reader could be told, so that it can read the file after all. */
export type Choice = { encoding: true } | { sheets: string[] };

export class TableError extends Error {
  override name = 'TableError';
  readonly faults: readonly Fault[];
  readonly choice: Choice | undefined;

  constructor(faults: readonly Fault[], choice?: Choice) {
    super(describeFaults(faults, ENGLISH).join('\n'));
    this.faults = faults;
    this.choice = choice;
  }
}

export function refuse(say: Sentence, place?: Place): never {
  throw new TableError([{ say, place }]);
}

/** Gives a place to the faults of `read`. */
export function placed<T>(place: Place, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof TableError ? new TableError(error.faults.map(({ say }) => ({ say, place }))) : error;
  }
}

export function describeFaults(faults: readonly Fault[], words: Wording): string[] {
  const lines = faults.map(({ say, place }) => (place ? describePlace(place, words) : '') + say(words));
  return lines.length > TABLE_LIMITS.faults ? [...lines.slice(0, TABLE_LIMITS.faults), words.more] : lines;
}

export function describePlace({ row, column, heading }: Place, words: Wording): string {
  return words.place(row, column === undefined ? undefined : columnName(column), heading?.slice(0, 60));
}

/** A, B, … Z, AA, as a spreadsheet shows them. */
export function columnName(index: number): string {
  return (index < 26 ? '' : columnName(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
