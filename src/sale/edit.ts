import type { Define, End, Outcome, Refusal, Switch } from './commands.ts';
import { nameOf, stockOf } from './counters.ts';
import { checkEdit } from './fair-edit.ts';
import { drawAfter } from './line/draw.ts';
import { offer } from './line/offer.ts';
import { earliestEnd, FROM_THE_FRONT } from './line/place.ts';
import { type Counter, endOf, lineEndOf, NO_CLAIMS, roomSeedIsPublic, type Sale, taken } from './model.ts';
import { slotEndOf } from './slots.ts';
import type { WorkingState } from './working-state.ts';

export function define(working: WorkingState, command: Define): Outcome<Define> {
  const { definition, earlyEnd } = command;
  const { sale, deleted } = working;
  if (deleted?.beingRemoved) {
    return { refused: 'busy', detail: 'A deleted sale with this id is still being removed. Send the same sale again.' };
  }
  const refusal = checkExpected(sale, command) ?? (sale && checkEdit(working, sale, command));
  if (refusal) return refusal;

  const { terms, pools = [] } = definition;
  const items = definition.items.map((item) =>
    working.item(item.sku)?.terms.cancelled ? { ...item, cancelled: true as const } : item,
  );
  const counters = [...items, ...pools];
  const before = working.counters();
  const listed = before.toSorted((a, b) => a.ordinal - b.ordinal).map((counter) => counter.terms);
  if (sale !== undefined && same([sale.terms, sale.earlyEnd, listed], [terms, earlyEnd, counters]))
    return { created: false };

  const draw = drawAfter(sale, command);
  // Revisions go on from a deleted sale's, so that no cache and no `If-Match` takes one sale for the other.
  const revision = ((sale ?? deleted)?.revision ?? 0) + 1;
  const roomSeed = roomSeedAfter(sale, command, working.now);
  working.changes.sale = {
    id: command.saleId,
    revision,
    paused: sale?.paused ?? false,
    terms,
    draw,
    earlyEnd,
    roomSeed,
    roomMadeAt: sale?.roomMadeAt ?? (terms.room && working.now),
    reusedAfter: sale ? sale.reusedAfter : deleted?.deletedAt,
  };
  // A faster pace applies at once, without waiting for the next order that the slower pace planned.
  const faster = (terms.ordersPerMinute ?? Infinity) > (sale?.terms.ordersPerMinute ?? Infinity);
  if (faster && working.line.nextAt > working.now) working.putLine({ nextAt: working.now });
  if (working.line.cursor > 0) working.putLine(FROM_THE_FRONT);
  if (working.line.closed && working.now < lineEndOf(working.changes.sale)) working.putLine({ closed: undefined });
  for (const itemTerms of items) {
    const item = working.item(itemTerms.sku);
    const slotEnd = slotEndOf(terms, itemTerms);
    if (sale && item?.wanted && slotEnd < slotEndOf(sale.terms, item.terms)) {
      working.putLine({ slotEndsAt: earliestEnd([working.line.slotEndsAt, slotEnd]) });
    }
  }
  putCounters(working, counters);
  return { created: sale === undefined };
}

function putCounters(working: WorkingState, counters: readonly Counter['terms'][]): void {
  const names = new Set(counters.map((terms) => nameOf({ terms })));
  for (const name of working.counters().map(nameOf)) if (!names.has(name)) working.changes.counters.set(name, null);
  const freed = new Map<string, number>();
  for (const [ordinal, terms] of counters.entries()) {
    const name = nameOf({ terms });
    const counter = working.counter(name);
    const available = stockOf(terms) - taken(counter);
    // A counter that is wanted is offered again whatever changed: a higher limit or a later end may let a place fit.
    if (counter?.wanted) freed.set(name, Math.max(available - counter.available, 0));
    if (counter?.ordinal === ordinal && same(counter.terms, terms)) continue;
    const counts = counter ?? { unpaid: 0, paid: 0, writtenOff: 0, orders: 0, ...NO_CLAIMS };
    working.putCounter({ ...counts, terms, ordinal, available });
  }
  offer(working, freed);
}

/** A room keeps the seed whose hash it has published. But a seed that is public must not shuffle a later start. */
function roomSeedAfter(
  sale: Sale | undefined,
  { definition: { terms }, roomSeed }: Define,
  now: number,
): string | undefined {
  const spent = sale !== undefined && roomSeedIsPublic(sale, now) && terms.startsAt !== sale.terms.startsAt;
  const seed = (spent ? undefined : sale?.roomSeed) ?? (terms.room && roomSeed);
  if (terms.room && seed === undefined) throw new Error('a room was defined without a seed');
  return seed;
}

export function flipSwitch(working: WorkingState, sale: Sale, { paused }: Switch): Outcome<Switch> {
  if (sale.paused !== paused) working.changes.sale = { ...sale, paused, revision: sale.revision + 1 };
  return { created: false };
}

export function endNow(working: WorkingState, sale: Sale): Outcome<End> {
  if (working.now < endOf(sale)) {
    working.changes.sale = { ...sale, revision: sale.revision + 1, earlyEnd: { at: working.now } };
  }
  return { created: false };
}

// Definitions are built field by field in one place, so equal ones have their keys in the same order.
function same(a: object, b: object): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function checkExpected(sale: Sale | undefined, { expect }: Define): Refusal | undefined {
  if (expect === undefined) return undefined;
  const met =
    sale === undefined ? expect === 'none' : expect === 'any' || (expect !== 'none' && expect.includes(sale.revision));
  if (met) return undefined;
  const detail = sale === undefined ? 'The sale does not exist.' : `The sale exists, at revision ${sale.revision}.`;
  return { refused: 'precondition_failed', detail };
}
