// When an item sells. A slot's start and end are to its items what the sale's are to all.
import type { PublicSale } from '../../src/client/index.ts';
import type { Facts, Phase } from './buyer-state.ts';

export type Slot = NonNullable<PublicSale['slots']>[number];
type Slotted = { slot?: string | undefined; cancelled?: boolean | undefined };
type Moment = Omit<Facts, 'buyer'>;

/** A sale may have thousands of items in hundreds of slots. */
const indexes = new WeakMap<PublicSale, Map<string | undefined, Slot>>();

export function slotOf(sale: PublicSale, item: Slotted | undefined): Slot | undefined {
  if (!indexes.has(sale)) indexes.set(sale, new Map(sale.slots?.map((slot) => [slot.id, slot])));
  return indexes.get(sale)?.get(item?.slot);
}

/** A presale opens the slots that start with the sale. A later slot opens for everyone at once. */
export function phaseOfSlot({ sale, phase, reached }: Moment, slot: Slot | undefined): Phase {
  if (!slot || phase === 'ended') return phase;
  if (reached >= Date.parse(slot.endsAt)) return 'ended';
  const later = slot.startsAt !== sale.startsAt && reached < Date.parse(slot.startsAt);
  return later && phase !== 'paused' ? 'scheduled' : phase;
}

export const phaseOfItem = (moment: Moment, item: Slotted | undefined): Phase =>
  item?.cancelled ? 'ended' : phaseOfSlot(moment, slotOf(moment.sale, item));

/** When the first of these items that is not open yet will open for everyone. The engine's times sort as text. */
export function nextOpening(moment: Moment, items: readonly Slotted[]): string | undefined {
  const unopened = items.filter((item) => phaseOfItem(moment, item) === 'scheduled');
  return unopened.map((item) => (slotOf(moment.sale, item) ?? moment.sale).startsAt).sort()[0];
}

/** The slots that have items, by their start. */
export function slotsInUse({ slots = [], items }: PublicSale): Slot[] {
  const used = new Set(items.map(({ slot }) => slot));
  return slots.filter(({ id }) => used.has(id)).sort((a, b) => Date.parse(a.startsAt) - Date.parse(b.startsAt));
}

/** The slot to show first: the one that the buyer last looked at, unless that is over. */
export function firstSlotShown(moment: Moment, lastSeen: string | undefined): Slot | undefined {
  const slots = slotsInUse(moment.sale);
  const live = slots.filter((slot) => phaseOfSlot(moment, slot) !== 'ended');
  const stocked = new Set(moment.sale.items.filter(({ soldOut }) => !soldOut).map(({ slot }) => slot));
  return live.find(({ id }) => id === lastSeen) ?? live.find(({ id }) => stocked.has(id)) ?? live[0] ?? slots.at(-1);
}
