// Whether a batch took a sale's last unit. A batch loads only its own counters, so the others are read, but only at
// the moment when one of its own runs out.
import { keyRange, toCounter } from '../../formats/rows.ts';
import { buyable } from '../../sale/add-ons.ts';
import { counterNames, isItem } from '../../sale/counters.ts';
import type { Counter, Item } from '../../sale/model.ts';
import { stageOf } from '../../sale/news.ts';
import { slotEndOf } from '../../sale/slots.ts';
import type { Changes } from '../../sale/working-state.ts';
import type { Scope } from '../tables.ts';
import type { Loaded } from './load.ts';

/** Nearly always, one of this many counters shows that something is left. */
const SAMPLE = 50;

/** Kept units do not count, or a sale would sell out again each time that its waitlist is served. */
const hasUnits = (counter: Counter | null | undefined): boolean => !!counter && counter.available > counter.kept;

export async function soldOut({ db, saleId }: Scope, { state, now }: Loaded, changes: Changes): Promise<boolean> {
  const sale = changes.sale ?? state.sale;
  const ranOut = [...changes.counters].some(([name, after]) => !hasUnits(after) && hasUnits(state.counters.get(name)));
  if (!ranOut || sale === undefined || ['hidden', 'ended'].includes(stageOf(sale, now))) return false;

  const anyLeft = (others: readonly (readonly [string, Counter])[]): boolean => {
    const counters = new Map<string, Counter | null>([...others, ...state.counters, ...changes.counters]);
    const stocked = [...counters.values()].filter(
      (counter): counter is Item =>
        counter !== null &&
        isItem(counter) &&
        now < slotEndOf(sale.terms, counter.terms) &&
        counterNames(counter.terms).every((name) => hasUnits(counters.get(name))),
    );
    return buyable(stocked.map((item) => item.terms)).length > 0;
  };
  if (anyLeft([])) return false;
  const [from, below] = keyRange(saleId);
  const stocked = db
    .selectFrom('spillway_items')
    .selectAll()
    .where('id', '>=', from)
    .where('id', '<', below)
    .whereRef('available', '>', 'kept');
  for (const query of [stocked.limit(SAMPLE), stocked]) {
    const rows = await query.execute();
    if (anyLeft(rows.map((row) => [row.sku, toCounter(row)]))) return false;
    if (rows.length < SAMPLE) break;
  }
  return true;
}
