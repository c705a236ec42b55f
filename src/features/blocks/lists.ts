import { blockedValue, ERASED_BLOCK } from '../../ledger/blocks.ts';
import type { BlockRow } from '../../ledger/tables.ts';
import { RangeSet } from '../../platform/addresses.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { LIFTED_KEPT_MS, wholeList } from './change.ts';

/** A version of the live settings. Its time tells it from the same number in another history, after a restore. */
interface Version {
  version: number;
  changed_at: number;
}

const NO_VERSION: Version = { version: 0, changed_at: 0 };

type Update = { upTo: Version } & (
  | { whole: { buyers: Set<string>; ranges: Set<string> } }
  | { changed: Pick<BlockRow, 'id' | 'kind' | 'lifted_at'>[] }
);

/** This process's copy of the block lists. It reads them once, and after that only the rows that have changed. */
export class BlockLists {
  blockedBuyers = new Set<string>();
  blockedRanges = new RangeSet([]);
  readonly #database: Database;
  #known = NO_VERSION;

  constructor(database: Database) {
    this.#database = database;
  }

  async catchUp(version: number): Promise<void> {
    if (version !== this.#known.version) await this.refresh();
  }

  /** Afterwards the copy has every change that was committed before the call. */
  async refresh(): Promise<void> {
    const from = this.#known;
    const update = await this.#database.snapshot((db) => readUpdate(db, from));
    if (this.#known === from) this.#apply(update);
    // Another refresh finished first. If it read less than this one, the rest is read from where it stopped.
    else if (this.#known.version < update.upTo.version) await this.refresh();
  }

  #apply(update: Update): void {
    this.#known = update.upTo;
    if ('whole' in update) {
      this.blockedBuyers = update.whole.buyers;
      this.blockedRanges = new RangeSet([...update.whole.ranges]);
      return;
    }
    for (const row of update.changed) {
      const list = row.kind === 'buyer' ? this.blockedBuyers : this.blockedRanges;
      if (row.lifted_at === null) list.add(blockedValue(row));
      else list.delete(blockedValue(row));
    }
  }
}

async function readUpdate(db: Db, known: Version): Promise<Update> {
  const versions = db.selectFrom('spillway_settings').select(['version', 'changed_at']);
  const upTo = (await versions.orderBy('version', 'desc').limit(1).executeTakeFirst()) ?? NO_VERSION;
  const [same, next = upTo] = await versions
    .where('version', '>=', known.version)
    .orderBy('version')
    .limit(2)
    .execute();
  const sameHistory = same?.version === known.version && same.changed_at === known.changed_at;
  const readWhole = async (): Promise<Update> => {
    return { upTo, whole: { buyers: await wholeList(db, 'buyer'), ranges: await wholeList(db, 'range') } };
  };
  if (!sameHistory || next.changed_at < upTo.changed_at - LIFTED_KEPT_MS) return readWhole();
  const changed = await db
    .selectFrom('spillway_blocks')
    .select(['id', 'kind', 'lifted_at'])
    .where('version', '>', known.version)
    .orderBy('version')
    .orderBy('ordinal')
    .execute();
  return changed.some(({ kind }) => kind === ERASED_BLOCK) ? readWhole() : { upTo, changed };
}
