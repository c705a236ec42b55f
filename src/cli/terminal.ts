// Output. Titles and SKUs are other people's text, and a terminal must show them rather than obey them.

/** Control characters, line separators, and the marks that make a terminal reorder a line. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** One line of inert text. The escapes are also JSON's and YAML's, so quoted strings keep their value. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2).split('\n'));
}

export interface Output {
  json?: boolean;
}

export function report(output: Output, value: unknown, lines: readonly string[]): void {
  if (output.json) printJson(value);
  else print(lines);
}

/** Numbers stand to the right. Only the last column may hold free text, so its width on screen never matters. */
export function table(rows: readonly (readonly (string | number)[])[]): string[] {
  const columns = (rows.at(-1) ?? []).map((_, column) => ({
    right: rows.some((row) => typeof row[column] === 'number'),
    width: rows.reduce((widest, row) => Math.max(widest, String(row[column]).length), 0),
  }));
  return rows.map((row) =>
    columns
      .map(({ right, width }, column) => {
        const text = String(row[column]);
        if (right) return text.padStart(width);
        return column === columns.length - 1 ? text : text.padEnd(width);
      })
      .join('  '),
  );
}

/** One row for each field: its name, and its value. */
export function fieldTable(fields: object): string[] {
  const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  return table(Object.entries(fields).map(([name, value]) => [name, asText(value)]));
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
