// The library reads the workbook. It has no limits on size, and reads some cells as blank that are not. So the file is
// first unpacked within limits, and those cells are marked.
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import readWorkbook from 'read-excel-file/universal';
import { type Cell, type Cells, cellOf } from './cells.ts';
import { refuse, TABLE_LIMITS, TableError } from './faults.ts';

export interface Sheet {
  name: string;
  rows: Cells[];
}

/** An xlsx file is a zip archive. Old xls files, and workbooks with a password, start in the second way. */
export function isWorkbook(bytes: Uint8Array): boolean {
  return ['80,75,3,4', '208,207,17,224'].includes(bytes.subarray(0, 4).join());
}

export async function xlsxSheets(bytes: Uint8Array): Promise<Sheet[]> {
  try {
    const sheets = await readWorkbook(new Uint8Array(repack(bytes)).buffer, { trim: false });
    // A damaged workbook can list one sheet many times.
    const distinct = new Map(sheets.map((each) => [each.data, each]));
    return [...distinct.values()].map(({ sheet, data }) => ({ name: sheet, rows: data.map((row) => row.map(toCell)) }));
  } catch (error) {
    if (error instanceof TableError) throw error;
    return refuse((words) => words.notXlsx);
  }
}

/** Starts the text of a marked cell. This is how xlsx writes NUL, which nobody can type. */
const MARK = '_x0000_';

function toCell(value: unknown): Cell | undefined {
  if (typeof value === 'number') {
    // A spreadsheet shows 15 digits, which hides that 19.99 can be stored as 19.990000000000002.
    return { text: String(Number.isInteger(value) ? value : Number(value.toPrecision(15))), kind: 'number' };
  }
  if (typeof value === 'boolean') return { text: value ? 'TRUE' : 'FALSE', kind: 'boolean' };
  if (value instanceof Date) return { text: value.toJSON()?.replace(/(T00:00:00)?\.\d+Z$/, '') ?? '', kind: 'date' };
  if (typeof value !== 'string') return undefined;
  if (!value.startsWith('\0')) return cellOf(value, 'text');
  return { text: value.slice(1), kind: value === '\0' ? 'merged' : 'error' };
}

function repack(bytes: Uint8Array): Uint8Array {
  const parts = unpack(bytes);
  const widths = paddedWidths(strFromU8(parts['xl/styles.xml'] ?? new Uint8Array()));
  let cells = 0;
  for (const [name, part] of Object.entries(parts)) {
    const xml = strFromU8(part);
    if (xml.split(/[<:]sheet\s/, TABLE_LIMITS.zipParts + 2).length > TABLE_LIMITS.zipParts + 1) refuseUnpacked();
    if (!xml.includes('sheetData')) continue;
    const sheet = markCells(xml, widths).replace(/<(?:\w+:)?row\b[^<>]*(?:\/>|>\s*<\/(?:\w+:)?row>)/g, '');
    // The library fills in every cell up to the furthest, so one far cell in a tiny file could take all memory.
    const { rows, columns } = extentOf(sheet);
    cells += rows * columns;
    if (!(rows <= TABLE_LIMITS.rows && cells <= TABLE_LIMITS.cells)) {
      refuse((words) => words.tooManyCells(TABLE_LIMITS.rows, TABLE_LIMITS.cells));
    }
    parts[name] = strToU8(sheet);
  }
  // Not compressed, so the library starts no worker, which the console's security policy would not allow.
  return zipSync(parts, { level: 0 });
}

/** Sizes are checked as the archive states them. A part that holds more is cut off there, and then fails as XML. */
function unpack(bytes: Uint8Array): Record<string, Uint8Array> {
  const { unpackedBytes, zipParts } = TABLE_LIMITS;
  let [total, count] = [0, 0];
  return unzipSync(bytes, {
    filter: ({ name, size, originalSize }) => {
      const wanted = /^xl\/.*\.(?:xml|rels)$/.test(name);
      if (wanted) total += Math.max(size, originalSize);
      if (total > unpackedBytes || ++count > zipParts) refuseUnpacked();
      return wanted;
    },
  });
}

function refuseUnpacked(): never {
  return refuse((words) => words.unpacksTooLarge(TABLE_LIMITS.unpackedBytes / 2 ** 20, TABLE_LIMITS.zipParts));
}

function attribute(tag: string, name: string): string {
  return tag.split(` ${name}="`, 2)[1]?.split('"', 1)[0] ?? '';
}

/** For each style, the digits of a format such as 00000, which shows 123 as 00123. Other styles have 0. */
function paddedWidths(styles: string): number[] {
  const tags = styles.match(/<[^<>]*>/g) ?? [];
  const named = (name: string, among: string[]): string[] => among.filter((tag) => tag.startsWith(`<${name} `));
  const codes = new Map(named('numFmt', tags).map((tag) => [attribute(tag, 'numFmtId'), attribute(tag, 'formatCode')]));
  const ofCells = tags.slice(tags.findIndex((tag) => tag.startsWith('<cellXfs')));
  return named('xf', ofCells).map(
    (tag) => /^0{2,30}$/.exec(codes.get(attribute(tag, 'numFmtId')) ?? '')?.[0].length ?? 0,
  );
}

/** An empty cell, or one with a formula, a value or both. Cells with their own text do not match. */
const CELL =
  /<(?:\w+:)?c( [^<>]*?)(?:\/>|>\s*(<(?:\w+:)?f\b[^<]*(?:<\/(?:\w+:)?f>\s*)?)?(?:<(?:\w+:)?v(?: ?\/>|>([^<]*)<\/(?:\w+:)?v>)\s*)?<\/(?:\w+:)?c>)/g;

function markCells(xml: string, widths: readonly number[]): string {
  const merges = [...xml.matchAll(/mergeCell ref="([A-Z]+(\d+)):[A-Z]+(\d+)"/g)];
  const mergedDown = new Set(merges.filter(([, , top, bottom]) => top !== bottom).map(([, address]) => address));
  const textCell = (tag: string, text: string): string => `<c r="${attribute(tag, 'r')}" t="str"><v>${text}</v></c>`;
  return xml
    .replace(CELL, (cell, tag: string, formula: string | undefined, value: string | undefined) => {
      const type = attribute(tag, 't') || 'n';
      if (!value) return formula && type !== 'str' ? textCell(tag, `${MARK}=…`) : '';
      if (mergedDown.has(attribute(tag, 'r'))) return textCell(tag, MARK);
      if (type === 'e') return textCell(tag, MARK + value);
      const width = type === 'n' && /^\d{1,15}$/.test(value) && widths[Number(attribute(tag, 's'))];
      return width ? textCell(tag, value.padStart(width, '0')) : cell;
    })
    .replace(/<c( [^<>]*)><is><t\b[^<]*<\/t><\/is><\/c>/g, (cell, tag: string) =>
      mergedDown.has(attribute(tag, 'r')) ? textCell(tag, MARK) : cell,
    );
}

/** The furthest row and column that the addresses name. An address that makes no sense gives NaN. */
function extentOf(xml: string): { rows: number; columns: number } {
  let [rows, columns] = [0, 1];
  for (const [, address = ''] of xml.matchAll(/[\s:"']r\s*=\s*["'](?=[^"'<]*\d)([^"'<]*)/g)) {
    // The name of a namespace, as in xmlns:r.
    if (address.endsWith('/relationships')) continue;
    const [, letters = '', row] = /^([A-Z]{0,3})(\d+)$/.exec(address) ?? [];
    rows = Math.max(rows, Number(row));
    columns = Math.max(
      columns,
      [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0),
    );
  }
  return { rows, columns };
}
