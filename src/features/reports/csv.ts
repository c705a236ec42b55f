import { stringify } from 'csv-stringify/sync';
import { CSV_FORMAT, keepAsText } from '../../formats/spreadsheet.ts';

type Cell = string | number | bigint | undefined;
type Guard = (text: string) => string;

/** By heading. Text that users wrote must pass through `text`. */
export type Columns<Row> = Readonly<Record<string, (row: Row, text: Guard) => Cell>>;

/** A file, a page at a time. `verbatim` is for programs: it leaves out all that is there for a spreadsheet's sake. */
export async function* csvFile<Row>(
  columns: Columns<Row>,
  pages: AsyncIterable<Row[]>,
  verbatim: boolean,
): AsyncGenerator<string> {
  const guard: Guard = verbatim ? (text) => text : keepAsText;
  const cells = Object.values(columns);
  // Without the byte order mark, Excel reads the file in the system's legacy encoding.
  yield stringify([Object.keys(columns)], { ...CSV_FORMAT, bom: !verbatim });
  for await (const page of pages) {
    const rows = page.map((row) => cells.map((cell) => cell(row, guard)));
    yield stringify(rows, CSV_FORMAT);
  }
}
