// Codes in a text file, or in a table as a spreadsheet saves it.
import { CODE_LIMITS } from '../features/codes/schemas.ts';
import { plainCode } from '../features/codes/text.ts';
import { asId } from '../formats/table/cells.ts';
import { quoted, TABLE_LIMITS } from '../formats/table/faults.ts';
import { readIdList } from '../formats/table/id-list.ts';
import { asWhole } from '../formats/table/numbers.ts';
import { type FileOptions, findHeadings, type Layout, loadRows, readRows } from '../formats/table/table.ts';

const HEADINGS = [
  'codes',
  'accessCode',
  'accessCodes',
  'inviteCode',
  'promoCode',
  'voucher',
  'coupon',
  '邀请码',
  '兑换码',
];
const LAYOUT: Layout = {
  columns: { code: HEADINGS, uses: ['可用人数'], status: [] },
  required: ['code'],
  maxRows: TABLE_LIMITS.rows,
  other: () => null,
};

export interface FileCode {
  code: string;
  /** From a column `uses`. */
  uses?: number | undefined;
  /** An export says so in its column `status`. */
  revoked?: boolean;
}

/** Throws a TableError if anything is wrong. */
export async function readCodes(bytes: Uint8Array, options: FileOptions): Promise<FileCode[]> {
  // This also refuses a total, or a heading that is out of place. Either would become a code that is easy to guess.
  const listed = await readIdList(bytes, { headings: ['code', ...HEADINGS], maxIds: LAYOUT.maxRows }, options);
  const rows = await loadRows(bytes, LAYOUT, options);
  if (findHeadings(rows, LAYOUT).index < 0) return listed.map((code) => ({ code }));

  const rowOf = new Map<string, number>();
  return readRows(rows, LAYOUT, (row) => {
    const code = row.get('code', asId) ?? '';
    const earlier = rowOf.get(plainCode(code));
    if (earlier) row.refuse('code', (words) => words.repeated(quoted(code), earlier));
    rowOf.set(plainCode(code), row.number);
    const uses = row.get('uses', asWhole);
    if (uses !== undefined && (uses < 1 || uses > CODE_LIMITS.uses)) {
      row.refuse('uses', (words) => words.range(String(uses), '1', String(CODE_LIMITS.uses)));
    }
    return { code, uses, revoked: row.get('status', ({ text }) => text.toUpperCase()) === 'REVOKED' };
  });
}
