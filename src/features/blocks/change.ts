// A change to the block lists. It is part of a change to the live settings, whose lock and version it shares.
import { type BlockKind, blockedValue, blockId } from '../../ledger/blocks.ts';
import { BLOCKS, type BlockRow } from '../../ledger/tables.ts';
import { insertRows } from '../../platform/sql/bulk.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import type { Refusal } from '../../sale/commands.ts';
import type { LoggedChange } from '../activity/schemas.ts';
import { type BlockInput, type BlockSummary, MAX_BLOCKS } from './schemas.ts';

/** How long the row of a lifted block is kept. An instance that is further behind reads the whole lists again. */
export const LIFTED_KEPT_MS = 3_600_000;
/** The most entries of a list that the log keeps for one change. */
export const MAX_LOGGED = 100;
const ROWS_PER_STATEMENT = 5_000;

const LISTS = [
  { kind: 'buyer', name: 'buyers', setting: 'blockedBuyers' },
  { kind: 'range', name: 'ranges', setting: 'blockedRanges' },
] as const;

export interface BlockChange extends BlockInput {
  mode: 'add' | 'remove' | 'replace';
  /** A proxy hides the buyers' addresses, so a new range would block nobody. */
  addressesHidden?: boolean;
}

/** The entries of one list that a change really adds or removes. */
export type Difference = Omit<BlockSummary, 'count'>;

interface Target {
  db: Db;
  dialect: Dialect;
}

/** Writes nothing, so that a refusal leaves all as it was. */
export async function planBlocks(target: Target, change: BlockChange): Promise<Difference[] | Refusal> {
  const { mode } = change;
  const differences: Difference[] = [];
  for (const { kind, name, setting } of LISTS) {
    if (change[name] === undefined) continue;
    const given = new Set(change[name]);
    const stored = await (mode === 'replace' ? wholeList(target.db, kind) : listedAmong(target, kind, [...given]));
    const added = mode === 'remove' ? [] : [...given].filter((value) => !stored.has(value));
    const removed = mode === 'remove' ? [...stored] : [...stored].filter((value) => !given.has(value));

    const field = mode === 'replace' ? setting : name;
    if (added.length > 0 && kind === 'range' && change.addressesHidden) {
      const detail =
        "A proxy is in front of Spillway and none is trusted, so every buyer has the proxy's address. " +
        "Set SPILLWAY_TRUSTED_PROXIES to the proxy's addresses on every instance, and then block the range.";
      return { refused: 'invalid_state', field, detail };
    }
    if (added.length > 0 && mode === 'add' && (await countOf(target.db, kind)) + added.length > MAX_BLOCKS) {
      const detail = `At most ${MAX_BLOCKS} ${name} can be blocked. Unblock some first.`;
      return { refused: 'invalid_state', field, detail };
    }
    differences.push({ kind, action: 'added', values: added }, { kind, action: 'removed', values: removed });
  }
  return differences.filter(({ values }) => values.length > 0);
}

export async function writeBlocks(
  target: Target,
  differences: readonly Difference[],
  stamp: Pick<BlockRow, 'version' | 'changed_at' | 'actor'>,
): Promise<void> {
  if (differences.length === 0) return;
  const { db, dialect } = target;
  const rows = differences
    .flatMap(({ kind, action, values }) => values.map((value) => ({ id: blockId(kind, value), kind, action })))
    .map(({ id, kind, action }, ordinal): BlockRow => {
      return { id, kind, ...stamp, ordinal, lifted_at: action === 'removed' ? stamp.changed_at : null };
    });
  for (const part of inParts(rows)) {
    const ids = part.map((row) => row.id);
    await db.deleteFrom('spillway_blocks').where(dialect.isIn('id', ids)).execute();
    await insertRows(target, BLOCKS, part);
  }
  await db
    .deleteFrom('spillway_blocks')
    .where('lifted_at', '<', stamp.changed_at - LIFTED_KEPT_MS)
    .execute();
}

export function summaryOf({ kind, action, values }: Difference): BlockSummary {
  return { kind, action, count: values.length, values: values.slice(0, MAX_LOGGED) };
}

export function loggedChangeOf({ kind, action, count, values }: BlockSummary): LoggedChange {
  const field = kind === 'buyer' ? 'blockedBuyers' : 'blockedRanges';
  return action === 'added' ? { field, to: values, count } : { field, from: values, count };
}

/** Oldest first. */
export async function wholeList(db: Db, kind: BlockKind): Promise<Set<string>> {
  const rows = await db
    .selectFrom('spillway_blocks')
    .select('id')
    .where('kind', '=', kind)
    .where('lifted_at', 'is', null)
    .orderBy('version')
    .orderBy('ordinal')
    .execute();
  return new Set(rows.map(({ id }) => blockedValue({ id, kind })));
}

async function listedAmong({ db, dialect }: Target, kind: BlockKind, values: string[]): Promise<Set<string>> {
  const listed = new Set<string>();
  for (const ids of inParts(values.map((value) => blockId(kind, value)))) {
    const query = db.selectFrom('spillway_blocks').select(['id', 'kind', 'lifted_at']).where(dialect.isIn('id', ids));
    for (const row of await query.execute()) if (row.lifted_at === null) listed.add(blockedValue(row));
  }
  return listed;
}

async function countOf(db: Db, kind: BlockKind): Promise<number> {
  const { total } = await db
    .selectFrom('spillway_blocks')
    .select((eb) => eb.fn.countAll().as('total'))
    .where('kind', '=', kind)
    .where('lifted_at', 'is', null)
    .executeTakeFirstOrThrow();
  return Number(total);
}

function* inParts<T>(all: readonly T[]): Generator<T[]> {
  for (let from = 0; from < all.length; from += ROWS_PER_STATEMENT) yield all.slice(from, from + ROWS_PER_STATEMENT);
}
