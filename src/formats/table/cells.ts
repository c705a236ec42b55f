// One cell, and what it means as text, an id, a list or a flag. Each reader gives a value or throws a TableError.
import { LIMITS } from '../../sale/limits.ts';
import { keepAsText, looksConverted } from '../spreadsheet.ts';
import { quoted, refuse } from './faults.ts';

export interface Cell {
  text: string;
  /** `untyped` is from a CSV file, and may have been a number or a date in the spreadsheet that saved it. */
  kind: 'untyped' | 'text' | 'number' | 'boolean' | 'date' | 'error' | 'merged';
}

/** A blank cell is undefined. */
export type Cells = readonly (Cell | undefined)[];

const INVISIBLE = /[\s\u200b-\u200f\u202a-\u202e\u2060]/;

/** Takes off the spaces and the invisible marks that copying picks up around a text. */
export function trimPasted(text: string): string {
  let [from, to] = [0, text.length];
  while (from < to && INVISIBLE.test(text.charAt(from))) from++;
  while (from < to && INVISIBLE.test(text.charAt(to - 1))) to--;
  return text.slice(from, to);
}

/** Reading trims a cell and evens out its line ends. Text that this would change is written between apostrophes. */
function needsWrapping(text: string): boolean {
  let end = text.length;
  while (text[end - 1] === "'") end--;
  return end === 0 || text.includes('\r') || trimPasted(text.slice(0, end)).length < end;
}

/** What to write so that `cellOf` gives the text back. A text cell in xlsx needs no guard against the spreadsheet. */
export function guarded(text: string, kind: 'untyped' | 'text'): string {
  if (needsWrapping(text)) return `'${text}'`;
  return kind === 'untyped' || /^['=]/.test(text) ? keepAsText(text) : text;
}

export function cellOf(typed: string, kind: 'untyped' | 'text'): Cell | undefined {
  const text = trimPasted(typed);
  if (text === '') return undefined;
  if (text.startsWith("'")) {
    const [rest, inner] = [text.slice(1), text.slice(1, -1)];
    if (rest.endsWith("'") && needsWrapping(inner)) return { text: inner, kind: 'text' };
    // The apostrophe of 'Tis is a part of the text.
    if (/^\d+$/.test(rest) || keepAsText(rest) === text) return { text: rest, kind: 'text' };
  }
  // Other programs guard text as ="007".
  const formula = /^="([^"]*)"$/.exec(text)?.[1];
  return formula ? { text: formula, kind: 'text' } : { text: text.replace(/\r\n?/g, '\n'), kind };
}

/** Refuses the kinds of cell that nothing can be read from. */
export function contentOf({ text, kind }: Cell): string {
  if (kind === 'merged') refuse((words) => words.mergedCell);
  if (kind === 'date') refuse((words) => words.dateCell(text));
  if (
    kind === 'error' ||
    (kind === 'untyped' && /^#(?:N\/A|(?:REF|VALUE|NUM|NULL|DIV\/0|SPILL)!|NAME\?)$/.test(text))
  ) {
    refuse((words) => words.errorCell(quoted(text)));
  }
  return text;
}

export function asText(cell: Cell): string {
  const text = contentOf(cell);
  // A spreadsheet keeps only 15 digits of a number.
  if (cell.kind === 'number' && /\d{16}|e/.test(text)) refuse((words) => words.numberCell(text));
  if (cell.kind === 'untyped' && /^\d[.,]\d+E\+\d+$/i.test(text)) refuse((words) => words.converted(quoted(text)));
  return text;
}

export function asId(cell: Cell): string {
  const text = asText(cell);
  // 1.1 may have been typed as 1.10, and TRUE as true.
  if (cell.kind === 'boolean' || (cell.kind === 'number' && !/^\d+$/.test(text))) {
    refuse((words) => words.numberCell(text));
  }
  if (cell.kind === 'untyped' && looksConverted(text)) refuse((words) => words.converted(quoted(text)));
  if (text === '' || /[\p{Cc}\p{Cs}]/u.test(text) || new TextEncoder().encode(text).length > LIMITS.idBytes) {
    refuse((words) => words.badId(quoted(text), LIMITS.idBytes));
  }
  return text;
}

const LIST_SEPARATOR = /[\n,;，；、]/;

/** Ids with commas between them. If an id holds a comma itself, the cell is a JSON list. */
export function asIds(cell: Cell): string[] {
  const text = contentOf(cell);
  if (text.startsWith('['))
    return (asJson(text, '["a", "b"]') as string[]).map((id) => asId({ text: id, kind: 'text' }));
  const ids = text.split(LIST_SEPARATOR).map(trimPasted).filter(Boolean);
  return ids.map((id) => asId({ text: id, kind: ids.length > 1 ? 'text' : cell.kind }));
}

export function listText(ids: readonly string[]): string {
  const plain = ids.every((id) => id === trimPasted(id) && !LIST_SEPARATOR.test(id) && !id.startsWith('['));
  return plain ? ids.join(', ') : JSON.stringify(ids);
}

/** A list or an object, as the example is, that holds only text. */
export function asJson(text: string, example: string): Record<string, string> | string[] {
  try {
    const value = JSON.parse(text);
    if (text[0] === example[0] && Object.values(value).every((each) => typeof each === 'string')) return value;
  } catch {
    // Refused below.
  }
  return refuse((words) => words.notJson(quoted(text), example));
}

export function asFlag(cell: Cell): boolean {
  const word = contentOf(cell).normalize('NFKC').toLowerCase();
  if (/^(?:true|yes|y|1|是|wahr|vrai|verdadero|verdadeiro|vero)$/.test(word)) return true;
  if (/^(?:false|no|n|0|否|falsch|faux|falso)$/.test(word)) return false;
  return refuse((words) => words.notFlag(quoted(cell.text)));
}
