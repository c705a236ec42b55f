// Lists as people type and paste them: from a chat, a spreadsheet's row or column, or a log.
import { trimPasted } from '../../../src/formats/table/cells.ts';
import { say } from '../words/forms.ts';

export { trimPasted };

const SEPARATORS = '\\n\\r\\t,;，；、';
/** Text in quotes is one entry, whatever it holds. Any other entry runs up to the next separator. */
const ENTRY = new RegExp(String.raw`"((?:[^"\n]|"")*)"|[^${SEPARATORS}\s"][^${SEPARATORS}]*|"`, 'g');

/** For entries that never hold a space, such as addresses and origins. */
export function readWords(text: string): string[] {
  return text
    .split(new RegExp(String.raw`[${SEPARATORS}\s"]`))
    .map(trimPasted)
    .filter(Boolean);
}

/** An id may hold a space, so `a b` could be one id or two. It is refused rather than guessed. */
export function readIds(text: string): string[] {
  return [...text.matchAll(ENTRY)]
    .map(([entry, quoted]) => {
      if (quoted !== undefined) return quoted.replaceAll('""', '"');
      if (entry === '"') throw new RangeError(say.openQuote);
      const id = trimPasted(entry);
      if (!/\s/.test(id)) return id;
      throw new RangeError(say.spaceInId(id.slice(0, 60)));
    })
    .filter(Boolean);
}

/** On one line, as `readIds` reads them. */
export function writeIds(ids: readonly string[]): string {
  const special = new RegExp(String.raw`[${SEPARATORS}\s"]`);
  return ids.map((id) => (special.test(id) || id !== trimPasted(id) ? `"${id.replaceAll('"', '""')}"` : id)).join(', ');
}

/** A name or a value that a plain line would change is written as a JSON string. */
const QUOTED = /^"(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*"$/u;
const PAIR = /^("(?:[^"\\]|\\.)*"\s*|[^=]+)=(.*)$/s;

export function writePairs(pairs: Readonly<Record<string, string>>): string {
  const quoted = (text: string, special: RegExp): string =>
    special.test(text) || text !== trimPasted(text) ? JSON.stringify(text) : text;
  return Object.entries(pairs)
    .map(([name, value]) => `${quoted(name, /^"|=/)} = ${quoted(value, /^"|[\r\n]/)}`)
    .join('\n');
}

/** Lines of the form `name = value`. */
export function readPairs(text: string): Record<string, string> {
  const unquoted = (part: string): string => (QUOTED.test(part) ? JSON.parse(part) : part);
  const pairs = new Map<string, string>();
  for (const line of text.split('\n').map(trimPasted).filter(Boolean)) {
    const [name, value] = PAIR.exec(line)?.slice(1).map(trimPasted).map(unquoted) ?? [];
    if (name === undefined || value === undefined) throw new RangeError(say.notAPair(line.slice(0, 60)));
    if (pairs.has(name)) throw new RangeError(say.nameTwice(name));
    pairs.set(name, value);
  }
  return Object.fromEntries(pairs);
}
