import { toMajor } from '../../api/money.ts';
import { SaleInput } from '../../api/sales.ts';
import { LIMITS } from '../../sale/limits.ts';
import { asFlag, asId, asIds, asJson, asText, type Cell } from '../table/cells.ts';
import { type Place, quoted, refuse } from '../table/faults.ts';
import { asMoney, asWhole, signsOf } from '../table/numbers.ts';
import { type FileOptions, type Layout, type Row, readTable } from '../table/table.ts';
import { ITEM_COLUMNS, ITEM_FIELD_NAMES, type Item, PAIR } from './columns.ts';

export interface ItemRow {
  item: Item;
  placeOf(field: string): Place;
}

interface Bounds {
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
}

const BOUNDS = SaleInput.properties.items.items.properties as Record<keyof Item, Bounds>;

/** The items in a CSV or xlsx file, whose prices are in major units of `currency`. Throws a TableError. */
export function readItems(bytes: Uint8Array, currency: string, options: FileOptions = {}): Promise<ItemRow[]> {
  const rowsBySku = new Map<string, number>();
  return readTable(bytes, layoutFor(currency), options, (row) => {
    const item = readItem(row, currency);
    const earlier = rowsBySku.get(item.sku);
    if (earlier !== undefined) row.refuse('sku', (words) => words.repeated(quoted(item.sku), earlier));
    else if (item.sku !== undefined) rowsBySku.set(item.sku, row.number);
    if (!row.has('stock') && !row.has('pools')) row.refuse('stock', (words) => words.noStock);
    if ((item.originalPrice ?? item.price) < item.price) row.refuse('originalPrice', (words) => words.belowPrice);
    return { item, placeOf: (field) => row.placeOf(field) };
  });
}

function layoutFor(currency: string): Layout {
  const headingsOf = (name: keyof Item): readonly string[] => {
    const { kind, headings } = ITEM_COLUMNS[name];
    if (kind !== 'money') return headings;
    // Such as "Price (CNY)". With another currency or unit, the heading is not known.
    return [name, ...headings].flatMap((heading) => ['', ...signsOf(currency)].map((sign) => heading + sign));
  };
  return {
    columns: Object.fromEntries(ITEM_FIELD_NAMES.map((name) => [name, headingsOf(name)])),
    required: ['sku', 'title', 'price'],
    maxRows: LIMITS.itemsPerSale,
    other: (heading) => {
      const name = /^(?:metadata|自定义数据)\.(.+)$/is.exec(heading)?.[1];
      return name && PAIR + asId({ text: name, kind: 'text' });
    },
  };
}

function readItem(row: Row, currency: string): Item {
  const values = ITEM_FIELD_NAMES.map((name) => [
    name,
    name === 'metadata' ? readMetadata(row) : row.get(name, (cell) => readField(name, cell, currency)),
  ]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

function readField(name: keyof Item, cell: Cell, currency: string): unknown {
  const { minimum = 0, maximum = 0, maxLength = 0, maxItems = 0 } = BOUNDS[name];
  const inRange = (value: number, show: (bound: number) => string): number =>
    value >= minimum && value <= maximum
      ? value
      : refuse((words) => words.range(quoted(cell.text), show(minimum), show(maximum)));
  switch (ITEM_COLUMNS[name].kind) {
    case 'id':
      return asId(cell);
    case 'money':
      return inRange(asMoney(cell, currency), (bound) => toMajor(bound, currency));
    case 'whole':
      return inRange(asWhole(cell), String);
    case 'flag':
      return asFlag(cell);
    case 'url':
      return asUrl(cell);
    case 'ids': {
      const ids = asIds(cell);
      if (ids.length > maxItems) refuse((words) => words.tooManyEntries(maxItems));
      return ids.length > 0 ? ids : undefined;
    }
    default:
      return prose(asText(cell), maxLength);
  }
}

function prose(text: string, maxLength: number): string {
  if (text.length > 2 * maxLength || [...text].length > maxLength) refuse((words) => words.tooLong(maxLength));
  return text;
}

function asUrl(cell: Cell): string {
  const text = prose(asText(cell), LIMITS.urlLength);
  return /^https?:\/\/[^\s/]\S*$/i.test(text) ? text : refuse((words) => words.notUrl(quoted(text)));
}

/** From a column for each name, and from one column of JSON. */
function readMetadata(row: Row): Item['metadata'] {
  const pairs = new Map(row.get('metadata', (cell) => Object.entries<string>(asJson(asText(cell), '{"bin": "A4"}'))));
  for (const column of row.names.filter((name) => name.startsWith(PAIR))) {
    const value = row.get(column, (cell) => prose(asText(cell), LIMITS.metadataValueLength));
    if (value === undefined) continue;
    const name = column.slice(PAIR.length);
    if (pairs.has(name)) row.refuse(column, (words) => words.repeated(quoted(name), row.number));
    pairs.set(name, value);
  }
  if (pairs.size > LIMITS.metadataPairs) row.refuse('metadata', (words) => words.tooManyEntries(LIMITS.metadataPairs));
  return pairs.size > 0 ? Object.fromEntries(pairs) : undefined;
}
