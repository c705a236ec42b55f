import type { Database } from '../../platform/sql/database.ts';
import { ActivityWriter, type Entry } from './store.ts';

/** For a change that no caller asked for, and that an operator would look for in the log all the same. */
export function logByScheduler(
  database: Database,
  now: number,
  entry: Pick<Entry, 'kind' | 'action' | 'saleId' | 'changes'> & { target?: string },
): Promise<void> {
  const writer = new ActivityWriter(database);
  return writer.add({ id: writer.newId(now), actor: 'scheduler', target: null, confirmed: true, omitted: 0, ...entry });
}
