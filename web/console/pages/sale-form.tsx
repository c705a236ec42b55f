import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale } from '../../../src/api/sales.ts';
import { type Faults, type Field, FormError, faultsOf, type Texts } from '../forms/fields.ts';
import { Form, Inputs } from '../forms/inputs.tsx';
import { useAction, useLoad } from '../loading.ts';
import {
  draftOf,
  type ItemDraft,
  inZone,
  itemDraft,
  readSale,
  rebase,
  type SaleDraft,
  unitsOf,
} from '../sale/draft.ts';
import { ID_FIELD, ITEM_FIELDS, SECTIONS } from '../sale/fields.ts';
import { hasCode, useAdmin } from '../session.ts';
import { OWN_ZONE } from '../time.ts';
import { Card, Page, Show } from '../ui/parts.tsx';

const ITEMS_SHOWN = 20;
const CHANGED =
  'Not saved yet: somebody changed this sale while you were editing. The form now has their changes and yours. Check it, and save again.';

const ZONE_FIELD: Field = {
  path: 'zone',
  label: 'Time zone',
  hint: 'Choose it first: changing it converts the times.',
  choices: Object.fromEntries([OWN_ZONE, 'UTC', ...Intl.supportedValuesOf('timeZone')].map((zone) => [zone, zone])),
};

export function EditSale({ id }: { id: string }): VNode {
  return <Show of={useLoad((admin) => admin.sale(id))}>{(sale) => <SaleForm sale={sale} />}</Show>;
}

export function SaleForm({ sale }: { sale?: AdminSale }): VNode {
  const admin = useAdmin();
  const action = useAction();
  const [draft, setDraft] = useState(() => draftOf(sale));
  const [firstItem, setFirstItem] = useState(0);
  const faults = faultsOf(action.error);

  const put = async (): Promise<void> => {
    const { id, definition } = readSale(draft);
    try {
      await admin.putSale(id, definition, { ifMatch: draft.revision, createOnly: sale === undefined });
    } catch (error) {
      if (!hasCode(error, 'precondition_failed')) throw error;
      if (sale === undefined) throw new FormError({ id: 'A sale with this id exists already.' });
      const merged = rebase(draft, await admin.sale(id));
      setDraft(merged.draft);
      throw new FormError(merged.faults, CHANGED);
    }
    location.hash = `#/sales/${id}`;
  };
  const save = (): Promise<void> =>
    put().catch((error: unknown) => {
      const index = /items\[(\d+)\]/.exec(Object.keys(faultsOf(error)).join())?.[1];
      if (index !== undefined) setFirstItem(Number(index) - (Number(index) % ITEMS_SHOWN));
      throw error;
    });

  const onType = (typed: Texts): void => {
    const { zone, ...rest } = typed;
    setDraft(zone === undefined ? { ...draft, typed: rest } : inZone(draft, zone));
  };
  const shown = { stored: { ...draft.stored, zone: draft.zone }, typed: draft.typed };
  const section = (title: string, fields: readonly Field[]): VNode => (
    <Card key={title} title={title}>
      <Inputs fields={fields} draft={shown} units={unitsOf(draft)} faults={faults} onType={onType} />
    </Card>
  );
  const { Sale, When, ...others } = SECTIONS;
  const buttons = (
    <>
      <a class="button" href={`#/sales/${sale?.id ?? ''}`}>
        Discard
      </a>
      <button type="submit" class="primary" disabled={action.busy}>
        {sale ? 'Save changes' : 'Create sale'}
      </button>
    </>
  );
  return (
    <Page
      title={sale ? `Edit ${sale.title}` : 'New sale'}
      about="Once a sale opens, its start, mode and prices are fixed."
    >
      <Form action={action} submit={save} buttons={buttons}>
        {section('Sale', sale ? Sale : [ID_FIELD, ...Sale])}
        {section('When', [ZONE_FIELD, ...When])}
        <Items draft={draft} faults={faults} first={firstItem} onTurn={setFirstItem} onChange={setDraft} />
        {Object.entries(others).map(([title, fields]) => section(title, fields))}
      </Form>
    </Page>
  );
}

interface ItemsProps {
  draft: SaleDraft;
  faults: Faults;
  first: number;
  onTurn(first: number): void;
  onChange(draft: SaleDraft): void;
}

/** A sale can have thousands of items, so they are edited a page at a time. */
function Items({ draft, faults, first: wanted, onTurn, onChange }: ItemsProps): VNode {
  const { items } = draft;
  const pageOf = (index: number): number => index - (index % ITEMS_SHOWN);
  const first = Math.min(wanted, pageOf(items.length - 1));
  const put = (changed: ItemDraft[]): void => onChange({ ...draft, items: changed });
  const add = (): void => {
    put([...items, itemDraft()]);
    onTurn(pageOf(items.length));
  };
  const pager = items.length > ITEMS_SHOWN && (
    <select aria-label="Items shown" value={first} onInput={(event) => onTurn(Number(event.currentTarget.value))}>
      {Array.from({ length: Math.ceil(items.length / ITEMS_SHOWN) }, (_, page) => page * ITEMS_SHOWN).map((from) => (
        <option key={from} value={from}>
          Items {from + 1} to {Math.min(from + ITEMS_SHOWN, items.length)}
        </option>
      ))}
    </select>
  );
  return (
    <Card title="Items" actions={pager}>
      {faults.items && <p class="fault">{faults.items}</p>}
      {items.slice(first, first + ITEMS_SHOWN).map((item, offset) => (
        <fieldset key={item.key}>
          <legend>Item {first + offset + 1}</legend>
          <Inputs
            fields={ITEM_FIELDS}
            draft={item}
            units={unitsOf(draft)}
            faults={faults}
            prefix={`items[${first + offset}].`}
            onType={(typed) => put(items.map((each) => (each === item ? { ...item, typed } : each)))}
          />
          {items.length > 1 && (
            <button type="button" class="wary more" onClick={() => put(items.filter((each) => each !== item))}>
              Remove item
            </button>
          )}
        </fieldset>
      ))}
      <button type="button" class="add" onClick={add}>
        Add an item
      </button>
    </Card>
  );
}
