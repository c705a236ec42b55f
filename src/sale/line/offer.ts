// How the line claims units.
import { availableIn, counterNames, isItem, leastOf, nameOf } from '../counters.ts';
import { awaitsDraw, type Counter, lineEndOf, type Sale } from '../model.ts';
import { itemEndOf } from '../slots.ts';
import type { WorkingState } from '../working-state.ts';

/** By counter: the units that have just become available, or 0 for a counter that must only be looked at again. */
export type Freed = ReadonlyMap<string, number>;

type Claim = [before: Counter, after: Counter];

export function nothingFreed(counters: readonly Counter[]): Freed {
  return new Map(counters.map((counter) => [nameOf(counter), 0]));
}

/**
 * Offers counters to the whole line. The freed units were never on sale, and are kept at once. Those on sale already
 * are recalled, since together they may fit a place that neither did.
 */
export function offer(working: WorkingState, freed: Freed): void {
  const { sale, now } = working;
  if (sale === undefined || awaitsDraw(sale) || now >= lineEndOf(sale)) {
    // Nobody but a draw's winner can be served now.
    for (const counter of wantedOf(working, freed))
      working.putCounter({ ...counter, kept: counter.allotted, recalled: 0 });
    return;
  }
  const claims = claimsAfter(working, sale, freed);
  for (const [before, after] of claims) {
    if (after.kept !== before.kept || after.recalled !== before.recalled) working.putCounter(after);
  }
  const claimed = claims.filter(([, after]) => after.kept + after.recalled > 0);
  if (claimed.length === 0) return;

  // A pass that is under way goes on. If each return restarted it, frequent returns would keep it from the back.
  const { cursor, reoffered } = working.line;
  const inPass = new Map(reoffered);
  for (const [before] of claimed) {
    if (!inPass.has(nameOf(before))) inPass.set(nameOf(before), before.kept - before.allotted);
  }
  const recalls = working.line.recalls + 1;
  working.putLine({
    serving: true,
    reoffered: cursor === 0 ? reoffered : [...inPass],
    ...(claimed.some(([before, after]) => after.recalled > before.recalled) && { recalls, lastRecall: recalls }),
  });
}

/** Whether an offer of these counters would take any more units off sale. */
export function wouldClaimMore(working: WorkingState, sale: Sale, freed: Freed): boolean {
  const grows = ([before, after]: Claim): boolean => after.kept + after.recalled > before.kept + before.recalled;
  return claimsAfter(working, sale, freed).some(grows);
}

function wantedOf(working: WorkingState, freed: Freed): Counter[] {
  return [...freed.keys()].flatMap((name) => working.counter(name) ?? []).filter((counter) => counter.wanted > 0);
}

/**
 * A place needs units from every counter of its item, so those counters are claimed together. Each gives only what
 * the places could take. So a crowd that waits for one sold-out item keeps no other item of its pool off sale.
 */
function claimsAfter(working: WorkingState, sale: Sale, freed: Freed): Claim[] {
  const wanted = wantedOf(working, freed);
  const shared = wanted.some((counter) => !isItem(counter) || counter.terms.pools !== undefined);
  const demand = new Map<string, number>();
  const offered = new Set<string>();
  for (const item of shared ? working.items() : wanted.filter(isItem)) {
    if (item.wanted === 0) continue;
    const names = counterNames(item.terms);
    const ended = working.now >= itemEndOf(sale, item.terms);
    const units = ended ? 0 : Math.min(item.wanted, leastOf(working.countersOf(item.terms.sku), availableIn));
    for (const name of names) demand.set(name, (demand.get(name) ?? 0) + units);
    if (names.some((name) => freed.has(name))) for (const name of names) offered.add(name);
  }
  return [...offered].flatMap((name): Claim[] => {
    const before = working.counter(name);
    if (before === undefined) return [];
    // The winners of a cancelled item add no demand, but keep their units until they forfeit them.
    const most = Math.min(Math.max(demand.get(name) ?? 0, before.allotted), before.wanted, before.available);
    const kept = Math.min(before.kept + (freed.get(name) ?? 0), most);
    return [[before, { ...before, kept, recalled: most - kept }]];
  });
}
