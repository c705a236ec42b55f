// A sale while it is being edited.
import { type AdminSale, SALE_DEFAULTS, SaleInput } from '../../../src/api/sales.ts';
import { toWall } from '../../../src/api/wall-clock.ts';
import { capitals, clashes, type Draft, type Faults, FormError, readDraft, type Units } from '../forms/fields.ts';
import { fromWall, OWN_ZONE } from '../time.ts';
import { say } from '../words/item-sheet.ts';
import { ID_FIELD, ITEM_FIELDS, SALE_FIELDS } from './fields.ts';

export interface ItemDraft extends Draft {
  key: number;
  stored: Partial<SaleInput['items'][number]>;
  /** `stored` is from a spreadsheet, and not from the sale. */
  imported?: boolean;
}

export interface SaleDraft extends Draft {
  stored: Partial<SaleInput> & { id?: string };
  /** Of the stored sale. A new one has none. */
  revision?: number;
  zone: string;
  items: ItemDraft[];
}

function pick(from: object, { properties }: { properties: object }): object {
  return Object.fromEntries(Object.entries(from).filter(([name]) => name in properties));
}

/** A sale without its state and counts. It goes by the API's schema, so a field that the form lacks is kept. */
export function definitionOf(sale: AdminSale): SaleInput {
  const items = sale.items.map((item) => pick(item, SaleInput.properties.items.items));
  return { ...pick(sale, SaleInput), items } as SaleInput;
}

let keys = 0;

export const itemDraft = (stored: ItemDraft['stored'] = {}): ItemDraft => ({ key: keys++, stored, typed: {} });

export function draftOf(sale: AdminSale | undefined): SaleDraft {
  const blank = { typed: {}, zone: OWN_ZONE };
  if (sale === undefined) return { ...blank, stored: SALE_DEFAULTS, items: [itemDraft()] };
  const stored = { ...definitionOf(sale), id: sale.id };
  return { ...blank, stored, revision: sale.revision, items: stored.items.map((item) => itemDraft(item)) };
}

export function unitsOf({ zone, stored, typed }: SaleDraft): Units {
  const storedCurrency = stored.currency ?? '';
  return { zone, storedCurrency, currency: capitals(typed.currency ?? storedCurrency) };
}

/** The same moments, as another zone's clocks show them. */
export function inZone(draft: SaleDraft, zone: string): SaleDraft {
  const typed = { ...draft.typed };
  for (const field of SALE_FIELDS) {
    const wall = typed[field.path];
    if (field.kind !== 'time' || !wall || readDraft([field], draft, unitsOf(draft)).faults[field.path]) continue;
    typed[field.path] = toWall(fromWall(wall, draft.zone), zone);
  }
  return { ...draft, zone, typed };
}

const ofItem = (index: number, faults: Faults): Faults =>
  Object.fromEntries(Object.entries(faults).map(([path, fault]) => [`items[${index}].${path}`, fault]));

/** Throws a FormError with everything that cannot be read. */
export function readSale(draft: SaleDraft): { id: string; definition: SaleInput } {
  const units = unitsOf(draft);
  const sale = readDraft([ID_FIELD, ...SALE_FIELDS], draft, units);
  const items = draft.items.map((item) => readDraft(ITEM_FIELDS, item, units));
  const faults = Object.assign({}, sale.faults, ...items.map((item, index) => ofItem(index, item.faults)));
  if (Object.keys(faults).length > 0) throw new FormError(faults);
  const { id, ...terms } = sale.value;
  return { id: id as string, definition: { ...terms, items: items.map((item) => item.value) } as SaleInput };
}

/** Lays what was typed over a sale that somebody else has changed, and tells where both changed the same field. */
export function rebase(draft: SaleDraft, sale: AdminSale): { draft: SaleDraft; faults: Faults } {
  const latest = draftOf(sale);
  const units = unitsOf(draft);
  const known = new Map(draft.stored.items?.map((item) => [item.sku, JSON.stringify(item)]));
  const mine = new Map(draft.items.map((item) => [item.stored.sku, item]));
  const faults = { ...clashes(SALE_FIELDS, draft, latest.stored, units) };

  const kept = latest.items.filter(({ stored: { sku = '' } }) => mine.has(sku) || !known.has(sku));
  const items = kept.map((theirs, index) => {
    const own = mine.get(theirs.stored.sku);
    if (own?.imported) {
      const untouched = known.get(own.stored.sku ?? '') === JSON.stringify(theirs.stored);
      if (!untouched) Object.assign(faults, ofItem(index, { sku: say.clash }));
      return own;
    }
    if (own) Object.assign(faults, ofItem(index, clashes(ITEM_FIELDS, own, theirs.stored, units)));
    return { ...theirs, typed: own?.typed ?? {} };
  });
  const placed = new Set(items);
  const added = draft.items.filter((item) => item.stored.sku === undefined || (item.imported && !placed.has(item)));
  return { draft: { ...latest, zone: draft.zone, typed: draft.typed, items: [...items, ...added] }, faults };
}
