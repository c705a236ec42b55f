// What a page offers. These only spare buyers a pointless click: the engine decides.
import type { Order, Place, PublicSale } from '../../src/client/index.ts';
import { LIMITS } from '../../src/sale/limits.ts';

export type Item = PublicSale['items'][number];
export type Phase = 'scheduled' | 'presale' | 'open' | 'drawing' | 'paused' | 'ended';

export const awaitsDraw = ({ draw }: PublicSale): boolean => draw !== undefined && draw.stage !== 'drawn';

/** By the clock rather than the sale's `state`, so that a crowd need not ask whether the time has come. */
export function phaseOf(sale: PublicSale, now: number): Phase {
  const passed = (time: string | undefined): boolean => time !== undefined && now >= Date.parse(time);
  const calledOff = Date.parse(sale.drawAt ?? '') > Date.parse(sale.endsAt);
  if (awaitsDraw(sale) && passed(sale.drawAt) && !calledOff) return 'drawing';
  if (sale.state === 'ENDED' || passed(sale.endsAt)) return 'ended';
  if (sale.state === 'PAUSED') return 'paused';
  if (passed(sale.startsAt)) return 'open';
  return passed(sale.presaleStartsAt) ? 'presale' : 'scheduled';
}

/** When the clock alone will next change the phase. */
export function nextChange(sale: PublicSale, now: number): number {
  const times = [sale.presaleStartsAt, sale.startsAt, sale.drawAt, sale.endsAt].map((time) => Date.parse(time ?? ''));
  return Math.min(...times.filter((time) => time > now));
}

export const holdsStock = ({ status }: Order): boolean => status === 'UNPAID' || status === 'PAID';

export const isWaiting = (place: Place | null | undefined): place is Place =>
  place?.status === 'ENTERED' || place?.status === 'WAITING' || place?.status === 'WON';

/** How many more units of this item the limits let the buyer order. */
export function allowance(sale: PublicSale, item: Item, orders: readonly Order[]): number {
  const units = (of: readonly Order[]): number =>
    of.filter(holdsStock).reduce((sum, order) => sum + order.quantity - order.refundedQuantity, 0);
  const inItem = (item.limitPerBuyer ?? sale.limitPerBuyer) - units(orders.filter(({ sku }) => sku === item.sku));
  return Math.max(0, Math.min(sale.limitPerBuyer - units(orders), inItem, LIMITS.quantity));
}

/** Whether the way to this item is through the line. */
export const isForLine = (sale: PublicSale, item: Item): boolean => awaitsDraw(sale) || (sale.waitlist && item.soldOut);
