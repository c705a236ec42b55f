// A list of ids from a file: one in each row, or the column with a known heading in a wider table.
import { asId, type Cell, type Cells } from './cells.ts';
import { placed, quoted, refuse } from './faults.ts';
import { type FileOptions, findHeadings, type Layout, loadRows, readRows } from './table.ts';

export interface IdColumn {
  /** The first is the one that messages suggest. */
  headings: readonly [string, ...string[]];
  maxIds: number;
}

export const BUYER_HEADINGS = ['buyerId', 'buyerIds', 'buyer', 'buyers', 'userId', '买家', '买家ID', '用户ID'] as const;

const TOTAL = /^(?:(?:grand )?total|sum|合计|总计)(?:$|[\s:：])/i;

/** The ids in the file's order, each once. Throws a TableError if anything is wrong. */
export async function readIdList(bytes: Uint8Array, column: IdColumn, options: FileOptions = {}): Promise<string[]> {
  const [name, ...others] = column.headings;
  const layout: Layout = { columns: { [name]: others }, required: [name], maxRows: column.maxIds, other: () => null };
  const rows = await loadRows(bytes, layout, options);
  const read = (cell: Cell): string =>
    TOTAL.test(cell.text) ? refuse((words) => words.notAnId(quoted(cell.text), name)) : asId(cell);
  const { index } = findHeadings(rows, layout);
  if (index >= 0) {
    refuseIdsAbove(rows, index, name);
    return [...new Set(readRows(rows, layout, (row) => row.get(name, read) as string))];
  }

  // In a wider table, `id` is often the id of something else. Alone, it can only be the heading.
  const first = rows.findIndex((cells) => cells.some(Boolean));
  const titled = /^ids?$/i.test(rows[first]?.find(Boolean)?.text ?? '');
  const ids: string[] = [];
  for (const [at, cells] of rows.entries()) {
    const [cell, another] = cells.filter(Boolean);
    if (cell === undefined) continue;
    const place = { row: at + 1, column: cells.indexOf(cell) };
    if (another || /[\s,;，；、]/.test(cell.text)) refuse((words) => words.needsHeading(name), place);
    if (!(titled && at === first)) ids.push(placed(place, () => read(cell)));
    if (ids.length > column.maxIds) refuse((words) => words.tooManyRows(column.maxIds));
  }
  const [top, ...rest] = ids;
  if (top === undefined) refuse((words) => words.noRows);
  // A word above ids that all have digits is a heading that is not known.
  if (!titled && rest.length > 0 && !/\d/.test(top) && rest.every((id) => /\d/.test(id))) {
    refuse((words) => words.notAnId(quoted(top), name), { row: first + 1 });
  }
  return [...new Set(ids)];
}

/** What stands above the heading is left out as a title. A single word there may be an id, as in a sorted column. */
function refuseIdsAbove(rows: readonly Cells[], index: number, name: string): void {
  const isWord = (cells: Cells): boolean =>
    /^[!-<>-~]+$/.test(
      cells
        .filter(Boolean)
        .map((cell) => cell?.text)
        .join(' '),
    );
  if (rows.slice(0, index).some(isWord)) refuse((words) => words.headingNotFirst(name), { row: index + 1 });
}
