// What a page offers. These only spare buyers a pointless click: the engine decides.
import type { Order, Place, PublicSale } from '../../src/client/index.ts';
import { LIMITS } from '../../src/sale/limits.ts';
import type { BuyerState, Facts, Goods, Phase } from './buyer-state.ts';
import { phaseOfItem } from './slots.ts';

export type Item = PublicSale['items'][number];

type SaleFacts = Omit<PublicSale, 'items'>;

export const awaitsDraw = ({ draw }: SaleFacts): boolean => draw !== undefined && draw.stage !== 'drawn';

export const drawCalledOff = (sale: SaleFacts): boolean =>
  awaitsDraw(sale) && Date.parse(sale.drawAt ?? '') > Date.parse(sale.endsAt);

/** Whether buyers can still wait for what is sold out. */
export const hasOpenLine = ({ waitlist, lineClosesAt, serverTime }: SaleFacts): boolean =>
  waitlist && !(Date.parse(serverTime) >= Date.parse(lineClosesAt ?? ''));

export const entriesClosed = (stage: string): boolean => stage === 'review' || stage === 'drawing';

export const itemOf = ({ items }: PublicSale, sku: string): Item | undefined => items.find((item) => item.sku === sku);

/** By the clock rather than the sale's `state`, so that a crowd need not ask whether the time has come. */
export function phaseOf(sale: SaleFacts, now: number): Phase {
  const passed = (time: string | undefined): boolean => time !== undefined && now >= Date.parse(time);
  if (awaitsDraw(sale) && passed(sale.drawAt) && !drawCalledOff(sale)) return 'drawing';
  if (sale.state === 'ENDED' || sale.state === 'ARCHIVED' || passed(sale.endsAt)) return 'ended';
  if (awaitsDraw(sale) && passed(sale.entriesCloseAt)) return 'review';
  if (sale.state === 'PAUSED') return 'paused';
  if (passed(sale.startsAt)) return 'open';
  return passed(sale.presaleStartsAt) ? 'presale' : 'scheduled';
}

/** The last time at which the clock alone changed what a page shows, and the next. */
export function changesAround(sale: PublicSale, now: number): { reached: number; next: number } {
  const ofSlots = sale.slots?.flatMap(({ startsAt, endsAt }) => [startsAt, endsAt]) ?? [];
  const all = [
    sale.room?.opensAt,
    sale.presaleStartsAt,
    sale.startsAt,
    sale.entriesCloseAt,
    sale.drawAt,
    sale.endsAt,
    ...ofSlots,
  ];
  const times = all.map((time) => Date.parse(time ?? ''));
  return {
    reached: Math.max(0, ...times.filter((time) => time <= now)),
    next: Math.min(...times.filter((time) => time > now)),
  };
}

export const awaitsTurn = (sale: PublicSale, { turn }: BuyerState): boolean =>
  sale.room !== undefined && turn?.stage !== 'admitted';

export const hasItem = ({ lines }: Order, sku: string): boolean => lines.some((line) => line.sku === sku);

export const holdsStock = ({ status }: Order): boolean => status === 'UNPAID' || status === 'PAID';

export const isWaiting = (place: Place | null | undefined): place is Place =>
  place?.status === 'ENTERED' || place?.status === 'WAITING' || place?.status === 'WON';

/** The buyer's place, if it can still become an order. The sale's end or an order can be known before the place is. */
export function placeInLine({ sale, phase, buyer: { place, orders } }: Facts): Place | undefined {
  if (!isWaiting(place) || orders.some(({ id }) => id === place.id)) return undefined;
  if (place.status === 'WAITING' && sale.lineClosesAt && !hasOpenLine(sale)) return undefined;
  return phase === 'ended' && (place.status === 'WAITING' || drawCalledOff(sale)) ? undefined : place;
}

/** The most units of this item that any buyer may order at once. */
export const limitOf = (sale: PublicSale, item: Item): number =>
  Math.min(sale.limitPerBuyer, item.limitPerBuyer ?? sale.limitPerBuyer, LIMITS.quantity);

/** How many more units of this item the limits let the buyer order, after also buying `planned`. */
export function allowance(sale: PublicSale, item: Item, buyer: BuyerState, planned: readonly Goods[] = []): number {
  if (buyer.lapsesLeft === 0) return 0;
  const ordered = buyer.orders
    .filter(holdsStock)
    .flatMap((order) => order.lines)
    .map(({ sku, quantity, refundedQuantity }) => ({ sku, quantity: quantity - refundedQuantity }));
  const held = [...ordered, ...planned];
  const units = (of: readonly Goods[]): number => of.reduce((sum, { quantity }) => sum + quantity, 0);
  const inItem = (item.limitPerBuyer ?? sale.limitPerBuyer) - units(held.filter(({ sku }) => sku === item.sku));
  return Math.max(0, Math.min(sale.limitPerBuyer - units(held), inItem, LIMITS.quantity));
}

/** Whether the buyer's limits would make the line pass over their place, after also buying `planned`. */
export function wouldBeSkipped(facts: Facts, planned: readonly Goods[] = []): boolean {
  const { sale, buyer } = facts;
  const place = placeInLine(facts);
  if (!place) return false;
  const items = (place.won === undefined ? place.skus : [place.won]).flatMap((sku) => itemOf(sale, sku) ?? []);
  return items.every((item) => allowance(sale, item, buyer, planned) < place.quantity);
}

export const costsTurn = (facts: Facts, ...goods: Goods[]): boolean =>
  wouldBeSkipped(facts, goods) && !wouldBeSkipped(facts);

/** The order that keeps an item's button from buying again, so that no number of taps on it makes a second order. */
export function blockingOrder({ orders, wantsMoreAfter }: BuyerState, sku: string): Order | undefined {
  const newest = orders.find((order) => hasItem(order, sku) && holdsStock(order));
  return newest && wantsMoreAfter.includes(newest.id) ? undefined : newest;
}

/** Whether the way to this item is through the line. Nobody can wait for an add-on. */
export const isForLine = (sale: PublicSale, item: Item): boolean =>
  !item.requires && (awaitsDraw(sale) || (hasOpenLine(sale) && item.soldOut));

const takesJoins = (facts: Facts, item: Item): boolean =>
  isForLine(facts.sale, item) && phaseOfItem(facts, item) !== 'ended';

/** Why the buyer's choices can no longer be sent. */
export function choicesMissed(facts: Facts): 'draw' | 'ended' | 'inStock' | undefined {
  const { sale, phase } = facts;
  const { choices } = facts.buyer;
  if (!choices) return undefined;
  const forDraw = choices.at < Date.parse(sale.drawAt ?? '');
  if (forDraw && (entriesClosed(phase) || !awaitsDraw(sale))) return 'draw';
  if (phase === 'ended') return 'ended';
  return choices.skus.every((sku) => sale.items.some((item) => item.sku === sku && takesJoins(facts, item)))
    ? undefined
    : 'inStock';
}

/** The items that the buyer has chosen, and can still join the line for. */
export function chosenItems(facts: Facts): Item[] {
  const { sale, buyer } = facts;
  const missed = choicesMissed(facts);
  if (missed === 'draw' || missed === 'ended' || isWaiting(buyer.place)) return [];
  const items = buyer.choices?.skus.flatMap((sku) => itemOf(sale, sku) ?? []) ?? [];
  return items.filter((item) => takesJoins(facts, item));
}
