// What the buyer has picked to buy in one order, and what would make the engine refuse it.
import type { Order, PublicSale } from '../../src/client/index.ts';
import { sumOf } from '../../src/sale/basket.ts';
import type { BuyerState, Goods } from './buyer-state.ts';
import { formatMoney } from './format.ts';
import { allowance, awaitsDraw, type Item, itemOf } from './rules.ts';
import type { Scene } from './scene.ts';
import { titleOf } from './sentences.ts';
import { phaseOfItem } from './slots.ts';

/** An add-on may name hundreds of items. */
const TITLES_NAMED = 3;

export const sellsBaskets = ({ linesPerOrder = 1, limitPerBuyer, items }: PublicSale): boolean =>
  Math.min(linesPerOrder, limitPerBuyer, items.length) > 1;

export const basketOf = ({ basket }: BuyerState): readonly Goods[] => basket?.lines ?? [];

export function basketTotal({ sale, buyer, locale }: Scene): string {
  const amount = sumOf({ lines: basketOf(buyer) }, ({ sku, quantity }) => quantity * (itemOf(sale, sku)?.price ?? 0));
  return formatMoney(amount, sale.currency, locale);
}

/** The items that an add-on can go with, such as "Adult or Senior". */
export function companionsOf(scene: Scene, { requires = [] }: Item): string {
  const titles = requires.slice(0, TITLES_NAMED).map((sku) => titleOf(scene, sku));
  if (requires.length > TITLES_NAMED) titles.push(scene.say.basket.others(requires.length - TITLES_NAMED));
  return new Intl.ListFormat(scene.locale, { type: 'disjunction' }).format(titles);
}

/** Whether this is an add-on, and these lines have nothing that it can go with. */
const isAlone = ({ requires }: Item, lines: readonly Goods[]): boolean =>
  requires !== undefined && !lines.some(({ sku }) => requires.includes(sku));

/** Why an order cannot keep only these lines. */
export function reductionFault(scene: Scene, order: Order, kept: readonly Goods[]): string | undefined {
  const say = scene.say.reduce;
  if (kept.length === 0) return say.keepsNothing;
  const items = kept.flatMap(({ sku }) => itemOf(scene.sale, sku) ?? []);
  // An item may have become an add-on after the order was made.
  const alone = items.find((item) => isAlone(item, kept) && !isAlone(item, order.lines));
  return alone && say.needs(alone.title, companionsOf(scene, alone));
}

/** What the buyer must change before the basket can be bought. The page never changes a basket by itself. */
export function basketFault(scene: Scene): string | undefined {
  const { sale, buyer } = scene;
  const say = scene.say.basket;
  const lines = basketOf(buyer);
  const { linesPerOrder = 1 } = sale;
  if (lines.length > linesPerOrder) return say.tooMany(linesPerOrder);
  for (const [index, { sku, quantity }] of lines.entries()) {
    const item = itemOf(sale, sku);
    const title = titleOf(scene, sku);
    if (!item || phaseOfItem(scene, item) === 'ended') return say.gone(title);
    if (item.soldOut) return say.soldOut(title);
    if (item.available !== undefined && item.available < quantity) return say.onlyLeft(title, item.available);
    if (allowance(sale, item, buyer, lines.slice(0, index)) < quantity) return say.overLimit(title);
    if (isAlone(item, lines)) return say.needs(title, companionsOf(scene, item));
  }
  return undefined;
}

/** The first item of the basket that is not on sale yet. */
export function unopenedItem(scene: Scene): Item | undefined {
  const items = basketOf(scene.buyer).flatMap(({ sku }) => itemOf(scene.sale, sku) ?? []);
  return items.find((item) => phaseOfItem(scene, item) === 'scheduled' || awaitsDraw(scene.sale));
}

/** Why the basket cannot be bought now, where its button does not say enough. */
export function basketRemark(scene: Scene): string | undefined {
  const early = scene.phase === 'open' ? unopenedItem(scene) : undefined;
  return basketFault(scene) ?? (early && scene.say.basket.notOpen(early.title));
}
