// A sale while it is being edited.
import { type AdminSale, SALE_DEFAULTS, SaleInput } from '../../../src/api/sales.ts';
import { toWall } from '../../../src/api/wall-clock.ts';
import {
  capitals,
  clashes,
  type Draft,
  type Faults,
  type Field,
  FormError,
  readDraft,
  type Units,
} from '../forms/fields.ts';
import { fromWall, OWN_ZONE } from '../time.ts';
import { say as forms } from '../words/forms.ts';
import { say } from '../words/item-sheet.ts';
import { ID_FIELD, type ListName, ROW_FIELDS, SALE_FIELDS } from './fields.ts';

/** A pool, a slot or an item. */
export interface RowDraft extends Draft {
  key: number;
}

export interface ItemDraft extends RowDraft {
  stored: Partial<SaleInput['items'][number]>;
  /** `stored` is from a spreadsheet, and not from the sale. */
  imported?: boolean;
}

export interface SaleDraft extends Draft {
  stored: Partial<SaleInput> & { id?: string };
  /** Of the stored sale. A new one has none. */
  revision?: number;
  zone: string;
  pools: RowDraft[];
  slots: RowDraft[];
  items: ItemDraft[];
}

function pick(from: object, { properties }: { properties: object }): object {
  return Object.fromEntries(Object.entries(from).filter(([name]) => name in properties));
}

/** A sale without its state and counts. It goes by the API's schema, so a field that the form lacks is kept. */
export function definitionOf(sale: AdminSale): SaleInput {
  const items = sale.items.map((item) => pick(item, SaleInput.properties.items.items));
  const pools = sale.pools?.map((pool) => pick(pool, SaleInput.properties.pools.items));
  return { ...pick(sale, SaleInput), pools, items } as SaleInput;
}

let keys = 0;

const rowDraft = <T extends object>(stored: T): RowDraft & { stored: T } => ({ key: keys++, stored, typed: {} });

export const itemDraft = (stored: ItemDraft['stored'] = {}): ItemDraft => rowDraft(stored);

export function draftOf(sale: AdminSale | undefined): SaleDraft {
  const blank = { typed: {}, zone: OWN_ZONE };
  if (sale === undefined) return { ...blank, stored: SALE_DEFAULTS, pools: [], slots: [], items: [itemDraft()] };
  const stored = { ...definitionOf(sale), id: sale.id };
  const { pools = [], slots = [], items } = stored;
  const lists = { pools: pools.map(rowDraft), slots: slots.map(rowDraft), items: items.map(rowDraft) };
  return { ...blank, ...lists, stored, revision: sale.revision };
}

export function unitsOf({ zone, stored, typed }: SaleDraft): Units {
  const storedCurrency = stored.currency ?? '';
  return { zone, storedCurrency, currency: capitals(typed.currency ?? storedCurrency) };
}

/** The same moments, as another zone's clocks show them. */
export function inZone(draft: SaleDraft, zone: string): SaleDraft {
  const moved = <T extends Draft>(fields: readonly Field[], part: T): T => {
    const typed = { ...part.typed };
    for (const field of fields) {
      const wall = typed[field.path];
      if (field.kind !== 'time' || !wall || readDraft([field], part, unitsOf(draft)).faults[field.path]) continue;
      typed[field.path] = toWall(fromWall(wall, draft.zone), zone);
    }
    return { ...part, typed };
  };
  return { ...moved(SALE_FIELDS, draft), zone, slots: draft.slots.map((slot) => moved(ROW_FIELDS.slots, slot)) };
}

const ofRow = (list: ListName, index: number, faults: Faults): Faults =>
  Object.fromEntries(Object.entries(faults).map(([path, fault]) => [`${list}[${index}].${path}`, fault]));

/** Throws a FormError with everything that cannot be read. */
export function readSale(draft: SaleDraft): { id: string; definition: SaleInput } {
  const units = unitsOf(draft);
  const { value: sale, faults } = readDraft([ID_FIELD, ...SALE_FIELDS], draft, units);
  const read = (list: ListName): object[] | undefined => {
    const rows = draft[list].map((row, index) => {
      const { value, faults: own } = readDraft(ROW_FIELDS[list], row, units);
      const needsStock = list === 'items' && value.stock === undefined && value.pools === undefined;
      Object.assign(faults, ofRow(list, index, { ...(needsStock && { stock: forms.required }), ...own }));
      return value;
    });
    return rows.length > 0 ? rows : undefined;
  };
  const lists = { pools: read('pools'), slots: read('slots'), items: read('items') };
  if (Object.keys(faults).length > 0) throw new FormError(faults);
  const { id, ...terms } = sale;
  return { id: id as string, definition: { ...terms, ...lists } as SaleInput };
}

/** Lays what was typed over a sale that somebody else has changed, and tells where both changed the same field. */
export function rebase(draft: SaleDraft, sale: AdminSale): { draft: SaleDraft; faults: Faults } {
  const latest = draftOf(sale);
  const units = unitsOf(draft);
  const faults = { ...clashes(SALE_FIELDS, draft, latest.stored, units) };
  const nameOf = ({ sku, id }: { sku?: string; id?: string }): string | undefined => sku ?? id;

  const merge = (list: ListName): ItemDraft[] => {
    const known = new Map(draft.stored[list]?.map((row) => [nameOf(row), JSON.stringify(row)]));
    const typedRows: ItemDraft[] = draft[list];
    const mine = new Map(typedRows.map((row) => [nameOf(row.stored), row]));
    const kept = latest[list].filter(({ stored }) => mine.has(nameOf(stored)) || !known.has(nameOf(stored)));
    const rows = kept.map((theirs, index) => {
      const own = mine.get(nameOf(theirs.stored));
      if (own?.imported) {
        const untouched = known.get(own.stored.sku) === JSON.stringify(theirs.stored);
        if (!untouched) Object.assign(faults, ofRow(list, index, { sku: say.clash }));
        return own;
      }
      if (own) Object.assign(faults, ofRow(list, index, clashes(ROW_FIELDS[list], own, theirs.stored, units)));
      return { ...theirs, typed: own?.typed ?? {} };
    });
    const placed = new Set(rows);
    const added = typedRows.filter((row) => nameOf(row.stored) === undefined || (row.imported && !placed.has(row)));
    return [...rows, ...added];
  };
  const lists = { pools: merge('pools'), slots: merge('slots'), items: merge('items') };
  return { draft: { ...latest, ...lists, zone: draft.zone, typed: draft.typed }, faults };
}
