// The lists in a sale's form: its pools, its slots and its items.
import type { VNode } from 'preact';
import { type Draft, type Faults, type Field, PLAIN, textOf } from '../forms/fields.ts';
import { Inputs } from '../forms/inputs.tsx';
import { trimPasted, writeIds } from '../forms/lists.ts';
import { Card } from '../ui/parts.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/sale-form.ts';
import { itemDraft, type RowDraft, type SaleDraft, unitsOf } from './draft.ts';
import { ITEM_FIELDS, type ListName, ROW_FIELDS } from './fields.ts';

const ROWS_SHOWN = 20;
const POOLS_NAMED = 8;

const textAt = (draft: Draft, path: string): string => textOf({ path, label: '' }, draft, PLAIN);
const idsOf = (rows: readonly RowDraft[]): string[] =>
  rows.map((row) => (row.typed.id === undefined ? textAt(row, 'id') : trimPasted(row.typed.id))).filter(Boolean);

/** An item has the fields of pools, slots and baskets only if the sale uses them, or if it has a value there itself. */
function itemFields(sale: SaleDraft, item: Draft): Field[] {
  const inUse: Readonly<Record<string, boolean>> = {
    pools: sale.pools.length > 0,
    slot: sale.slots.length > 0,
    requires: !['', '1'].includes(trimPasted(textAt(sale, 'linesPerOrder'))),
  };
  const shown = ITEM_FIELDS.filter(({ path }) => inUse[path] !== false || path in item.typed || textAt(item, path));
  return shown.map((field) => {
    if (field.path === 'stock') return inUse.pools ? { ...field, hint: say.ownStock } : { ...field, optional: false };
    if (field.path === 'pools')
      return { ...field, hint: say.poolsHint(writeIds(idsOf(sale.pools).slice(0, POOLS_NAMED))) };
    if (field.path !== 'slot') return field;
    // A slot that was removed or renamed stays among the choices, so that the item does not seem to have none.
    const ids = [...idsOf(sale.slots), textAt(item, 'slot')].filter(Boolean);
    return { ...field, choices: { '': common.none, ...Object.fromEntries(ids.map((id) => [id, id])) } };
  });
}

interface RowsProps {
  list: ListName;
  draft: SaleDraft;
  faults: Faults;
  /** The index of a row on the page to show. */
  at: number;
  onTurn(at: number): void;
  onChange(draft: SaleDraft): void;
}

/** A sale can have thousands of rows, so they are edited a page at a time. */
export function Rows({ list, draft, faults, at, onTurn, onChange }: RowsProps): VNode {
  const rows: readonly RowDraft[] = draft[list];
  const words = say.lists[list];
  const first = Math.floor(Math.max(Math.min(at, rows.length - 1), 0) / ROWS_SHOWN) * ROWS_SHOWN;
  const put = (changed: RowDraft[]): void => onChange({ ...draft, [list]: changed });
  const add = (): void => {
    put([...rows, itemDraft()]);
    onTurn(rows.length);
  };
  const pager = rows.length > ROWS_SHOWN && (
    <select aria-label={words.shown} value={first} onInput={(event) => onTurn(Number(event.currentTarget.value))}>
      {Array.from({ length: Math.ceil(rows.length / ROWS_SHOWN) }, (_, page) => page * ROWS_SHOWN).map((from) => (
        <option key={from} value={from}>
          {say.range(from + 1, Math.min(from + ROWS_SHOWN, rows.length))}
        </option>
      ))}
    </select>
  );
  return (
    <Card title={words.title} actions={pager}>
      {'about' in words && <p class="about">{words.about}</p>}
      {faults[list] && <p class="fault">{faults[list]}</p>}
      {rows.slice(first, first + ROWS_SHOWN).map((row, offset) => (
        <fieldset key={row.key}>
          <legend>
            {words.row} {first + offset + 1}
          </legend>
          <Inputs
            fields={list === 'items' ? itemFields(draft, row) : ROW_FIELDS[list]}
            draft={row}
            units={unitsOf(draft)}
            faults={faults}
            prefix={`${list}[${first + offset}].`}
            onType={(typed) => put(rows.map((each) => (each === row ? { ...row, typed } : each)))}
          />
          {(list !== 'items' || rows.length > 1) && (
            <button type="button" class="wary more" onClick={() => put(rows.filter((each) => each !== row))}>
              {words.remove}
            </button>
          )}
        </fieldset>
      ))}
      <button type="button" class="add" onClick={add}>
        {words.add}
      </button>
    </Card>
  );
}
