// What a spreadsheet would change in the items of a draft.
import { toMajor } from '../../../src/api/money.ts';
import { ITEM_COLUMNS, ITEM_FIELD_NAMES, type Item } from '../../../src/formats/items/columns.ts';
import { fieldText } from '../../../src/formats/items/write.ts';
import { type ItemDraft, itemDraft } from './draft.ts';

export interface ItemChanges {
  added: Item[];
  removed: Item[];
  changed: { sku: string; field: keyof Item; from?: string; to?: string }[];
  reordered: boolean;
}

export function itemChanges(before: readonly Item[], after: readonly Item[], currency: string): ItemChanges {
  const [old, wanted] = [new Map(before.map((item) => [item.sku, item])), new Set(after.map(({ sku }) => sku))];
  const changed = after.flatMap((item) => {
    const was = old.get(item.sku);
    if (was === undefined) return [];
    return ITEM_FIELD_NAMES.flatMap((field) => {
      const [from, to] = [fieldText(was, field, currency), fieldText(item, field, currency)];
      return from === to ? [] : [{ sku: item.sku, field, from, to }];
    });
  });
  const kept = before.filter(({ sku }) => wanted.has(sku));
  return {
    added: after.filter(({ sku }) => !old.has(sku)),
    removed: before.filter(({ sku }) => !wanted.has(sku)),
    changed,
    reordered: after.filter(({ sku }) => old.has(sku)).some(({ sku }, index) => sku !== kept[index]?.sku),
  };
}

/** Amounts count as typed, because a draft's stored amounts are in the currency that the sale had before. */
export function importedDraft(item: Item, currency: string): ItemDraft {
  const amounts = ITEM_FIELD_NAMES.filter((name) => ITEM_COLUMNS[name].kind === 'money' && item[name] !== undefined);
  const typed = Object.fromEntries(amounts.map((name) => [name, toMajor(Number(item[name]), currency)]));
  return { ...itemDraft(item), typed, imported: true };
}
