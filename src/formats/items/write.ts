// Items as a spreadsheet that `readItems` reads back unchanged.
import { stringify } from 'csv-stringify/sync';
import writeWorkbook, { type Cell } from 'write-excel-file/universal';
import { minorDigits, toMajor } from '../../api/money.ts';
import { guarded, listText } from '../table/cells.ts';
import { type Column, ITEM_COLUMNS, ITEM_FIELD_NAMES, type Item, PAIR } from './columns.ts';

/** With more names than this in all items together, the metadata is one column of JSON. */
const MAX_PAIR_COLUMNS = 100;

export interface Export {
  format: 'csv' | 'xlsx';
  chinese?: boolean;
}

interface Filled {
  heading: string;
  kind: Column['kind'];
  textOf(item: Item): string | undefined;
}

/** A field as its cell shows it. */
export function fieldText(item: Item, name: keyof Item, currency: string): string | undefined {
  const value = item[name];
  if (value === undefined) return undefined;
  if (Array.isArray(value)) return value.length > 0 ? listText(value) : undefined;
  if (typeof value === 'object') {
    const pairs = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
    return pairs.length > 0 ? JSON.stringify(Object.fromEntries(pairs)) : undefined;
  }
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  return ITEM_COLUMNS[name].kind === 'money' ? toMajor(Number(value), currency) : String(value);
}

function columnsFor(items: readonly Item[], currency: string, chinese: boolean): Filled[] {
  const pairNames = [...new Set(items.flatMap((item) => Object.keys(item.metadata ?? {})))].sort();
  return ITEM_FIELD_NAMES.flatMap((name): Filled[] => {
    const { kind, headings } = ITEM_COLUMNS[name];
    const heading = chinese ? headings[0] : name;
    if (kind !== 'pairs' || pairNames.length > MAX_PAIR_COLUMNS) {
      return [{ heading, kind, textOf: (item) => fieldText(item, name, currency) }];
    }
    return pairNames.map((pair) => ({
      heading: (chinese ? `${heading}.` : PAIR) + pair,
      kind: 'text',
      textOf: ({ metadata = {} }) => (Object.hasOwn(metadata, pair) ? metadata[pair] : undefined),
    }));
  });
}

export async function writeItems(items: readonly Item[], currency: string, { format, chinese }: Export): Promise<Blob> {
  const columns = columnsFor(items, currency, chinese ?? false);
  const rows = <T>(cell: (text: string | undefined, kind: Column['kind']) => T): T[][] => [
    columns.map(({ heading }) => cell(heading, 'text')),
    ...items.map((item) => columns.map(({ textOf, kind }) => cell(textOf(item), kind))),
  ];
  if (format === 'xlsx') {
    const cells = rows((text, kind) => xlsxCell(text, kind, currency));
    return writeWorkbook(cells, { stickyRowsCount: 1, columns: columns.map(() => ({ width: 18 })) }).toBlob();
  }
  const cells = rows((text, kind) => (text === undefined || isFigure(kind) ? text : guarded(text, 'untyped')));
  // Without the byte order mark, Excel reads the file in the system's legacy encoding.
  const csv = stringify(cells, { bom: true, record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ });
  return new Blob([csv], { type: 'text/csv' });
}

const isFigure = (kind: Column['kind']): boolean => kind === 'money' || kind === 'whole' || kind === 'flag';

/** Blank cells of a text column have the format Text too, so that what is typed there stays as typed. */
function xlsxCell(text: string | undefined, kind: Column['kind'], currency: string): Cell {
  if (!isFigure(kind)) return { type: String, format: '@', value: text === undefined ? undefined : escaped(text) };
  if (text === undefined) return null;
  if (kind === 'flag') return text === 'TRUE';
  return { value: Number(text), format: (0).toFixed(kind === 'money' ? minorDigits(currency) : 0) };
}

/** The library drops the characters that XML cannot hold. xlsx has an escape for them. */
function escaped(text: string): string {
  return guarded(text, 'text').replace(/_(?=x[\da-f]{4})|(?![\n\t])[\p{Cc}\p{NChar}\ufffd]/giu, (character) =>
    character.replace(/[\s\S]/g, (unit) => `_x${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`),
  );
}
