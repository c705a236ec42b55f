// A buyer's side of the codes in SQL. The calls that arrive together for one sale share their statements.
import { sql } from 'kysely';
import { readQuarantines } from '../../ledger/quarantine/store.ts';
import { Batcher } from '../../platform/batcher.ts';
import { insertRows, updateRows } from '../../platform/sql/bulk.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db, Dialect } from '../../platform/sql/dialect.ts';
import { CODES, type CodeRow, REDEMPTIONS } from './tables.ts';

/** Two batches at most, so that codes never take all the connections that purchases need. */
const BATCHES = { maxBatch: 1_000, maxRunning: 2, maxWaiting: 10_000 };

export interface Use {
  codeId: string;
  buyerId: string;
}

/** `held`: the buyer has redeemed the code. `free`: the buyer could. `invalid`: unknown, revoked or used up. */
export type Standing = 'held' | 'free' | 'invalid';
export type Redemption = 'held' | 'invalid' | 'quarantined';

interface Known {
  codes: Map<string, CodeRow>;
  redeemed: Set<string>;
}

const idOf = ({ codeId, buyerId }: Use): string => `${codeId}:${buyerId}`;

function standingOf({ codes, redeemed }: Known, use: Use): Standing {
  const code = codes.get(use.codeId);
  if (code === undefined || code.revoked_at !== null) return 'invalid';
  if (redeemed.has(idOf(use))) return 'held';
  return code.used < code.uses ? 'free' : 'invalid';
}

/** The codes are read first. In the other order, a buyer's own use could be counted and yet be missed. */
async function load(db: Db, dialect: Dialect, uses: readonly Use[], lock: boolean): Promise<Known> {
  const wanted = dialect.isIn('id', [...new Set(uses.map(({ codeId }) => codeId))]);
  const locking = lock ? dialect.forUpdate : sql``;
  const { rows } = await sql<CodeRow>`select * from spillway_codes where ${wanted} order by id ${locking}`.execute(db);
  const codes = new Map(rows.map((row) => [row.id, row]));
  const ids = uses.filter(({ codeId }) => codes.has(codeId)).map(idOf);
  if (ids.length === 0) return { codes, redeemed: new Set() };
  const found = await db.selectFrom('spillway_redemptions').select('id').where(dialect.isIn('id', ids)).execute();
  return { codes, redeemed: new Set(found.map(({ id }) => id)) };
}

export class Redemptions {
  readonly #reads: Batcher<Use, Standing>;
  readonly #writes: Batcher<Use, Redemption>;

  constructor(database: Database, now: () => number) {
    const { dialect } = database;
    this.#reads = new Batcher({
      ...BATCHES,
      async run(_saleId: string, uses: Use[]): Promise<Standing[]> {
        const known = await database.read((db) => load(db, dialect, uses, false));
        return uses.map((use) => standingOf(known, use));
      },
    });
    this.#writes = new Batcher({
      ...BATCHES,
      run: (saleId, uses) => database.write((db) => redeemAll(db, dialect, saleId, uses, now())),
    });
  }

  /** Takes no lock. */
  standing(saleId: string, use: Use): Promise<Standing> {
    return this.#reads.submit(saleId, use);
  }

  /** Locks the code's row and not the sale's, so it never delays a purchase. */
  redeem(saleId: string, use: Use): Promise<Redemption> {
    return this.#writes.submit(saleId, use);
  }
}

async function redeemAll(db: Db, dialect: Dialect, saleId: string, uses: Use[], now: number): Promise<Redemption[]> {
  // A ledger in quarantine may have lost uses and revocations.
  if ((await readQuarantines(db)).active) return uses.map(() => 'quarantined');
  const known = await load(db, dialect, uses, true);
  const taken: Use[] = [];
  const usedBefore = new Map<CodeRow, number>();
  const outcomes = uses.map((use): Redemption => {
    const standing = standingOf(known, use);
    if (standing !== 'free') return standing;
    const code = known.codes.get(use.codeId) as CodeRow;
    if (!usedBefore.has(code)) usedBefore.set(code, code.used);
    code.used++;
    known.redeemed.add(idOf(use));
    taken.push(use);
    return 'held';
  });
  const counts = [...usedBefore].map(([{ id, used }, before]) => ({ id, used, old_used: before }));
  await updateRows({ db, dialect }, CODES, counts, { where: 't.used = v.old_used' });
  const rows = taken.map((use) => ({ id: idOf(use), sale_id: saleId, buyer_id: use.buyerId, redeemed_at: now }));
  await insertRows({ db, dialect }, REDEMPTIONS, rows);
  return outcomes;
}
