import { randomBytes } from 'node:crypto';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import type { Command, Outcome } from '../../sale/commands.ts';
import type { Decide } from '../../sale/decide.ts';
import type { Entry } from '../../sale/entry.ts';
import type { Judgement, SeenEntry } from '../quarantine/store.ts';
import type { Scope } from '../tables.ts';
import { flush } from './flush.ts';
import { type Loaded, load } from './load.ts';
import { type Plan, planWrites } from './plan.ts';
import { soldOut } from './sold-out.ts';

export interface Commit {
  outcomes: Outcome[];
  /** Absent when the batch changed nothing, and so wrote nothing. */
  entry?: Entry;
  /** Present if the journal lacked the entry `seen`. */
  judgement?: Judgement | undefined;
}

/** Runs a batch of commands for one sale in one transaction. Deciding and planning do not use the database. */
export function commitBatch(
  database: Database,
  decide: Decide,
  saleId: string,
  commands: readonly Command[],
  seen?: SeenEntry,
): Promise<Commit> {
  const work = async (db: Db): Promise<Commit> => {
    const scope = { db, dialect: database.dialect, saleId };
    const loaded = await load(scope, commands, seen);
    const { judgement } = loaded;
    const { outcomes, plan } = await planBatch(scope, decide, loaded, commands);
    if (plan === undefined) return { outcomes, judgement };
    await flush(scope, [plan]);
    return { outcomes, entry: plan.entry, judgement };
  };
  return database.write(work, { readsFirst: true });
}

export async function planBatch(
  scope: Scope,
  decide: Decide,
  loaded: Loaded,
  commands: readonly Command[],
): Promise<{ outcomes: Outcome[]; plan: Plan | undefined }> {
  const { outcomes, changes } = decide(loaded.state, commands, loaded.now);
  if (await soldOut(scope, loaded, changes)) changes.news.push({ type: 'sale.sold_out' });
  return { outcomes, plan: planWrites(loaded, commands, changes, randomBytes(8).toString('hex')) };
}
