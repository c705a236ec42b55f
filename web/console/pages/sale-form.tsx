import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale } from '../../../src/api/sales.ts';
import { useAsk } from '../forms/ask.tsx';
import { type Faults, type Field, FormError, faultsOf, type Texts } from '../forms/fields.ts';
import { Form, Inputs } from '../forms/inputs.tsx';
import { useAction, useLoad } from '../loading.ts';
import { leaveSaved, useUnsaved } from '../route.ts';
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
import { ItemSheet } from '../sale/item-sheet.tsx';
import { pastTime } from '../sale/warnings.ts';
import { hasCode, useAdmin } from '../session.ts';
import { ZONES } from '../time.ts';
import { Card, Notice, Page, Show } from '../ui/parts.tsx';
import { say } from '../words/sale-form.ts';

const ITEMS_SHOWN = 20;

type Section = keyof typeof SECTIONS;

const ZONE_FIELD: Field = {
  path: 'zone',
  choices: Object.fromEntries(ZONES.map((zone) => [zone, zone])),
  ...say.fields.zone,
};

export function EditSale({ id }: { id: string }): VNode {
  return <Show of={useLoad((admin) => admin.sale(id))}>{(sale) => <SaleForm sale={sale} />}</Show>;
}

export function SaleForm({ sale }: { sale?: AdminSale }): VNode {
  const admin = useAdmin();
  const ask = useAsk();
  const title = sale ? say.editSale(sale.title) : say.newSale;
  const action = useAction(title);
  const [untouched] = useState(() => draftOf(sale));
  const [draft, setDraft] = useState(untouched);
  useUnsaved(draft !== untouched);
  const [firstItem, setFirstItem] = useState(0);
  const faults = faultsOf(action.error);

  const put = async (): Promise<void> => {
    const { id, definition } = readSale(draft);
    const address = location.hash;
    try {
      await admin.putSale(id, definition, { ifMatch: draft.revision, createOnly: sale === undefined });
    } catch (error) {
      if (!hasCode(error, 'precondition_failed')) throw error;
      if (sale === undefined) throw new FormError({ id: say.exists });
      const merged = rebase(draft, await admin.sale(id));
      setDraft(merged.draft);
      throw new FormError(merged.faults, say.changed);
    }
    // The operator may have gone to another page while the answer was on its way.
    if (location.hash === address) leaveSaved(`#/sales/${id}`);
  };
  const showingFaults = (task: () => Promise<void>): Promise<void> =>
    task().catch((error: unknown) => {
      const index = /items\[(\d+)\]/.exec(Object.keys(faultsOf(error)).join())?.[1];
      if (index !== undefined) setFirstItem(Number(index) - (Number(index) % ITEMS_SHOWN));
      throw error;
    });
  const past = pastTime(draft, Date.now());
  // The question only confirms. The form saves, so that faults are marked on its fields.
  const confirmPast = async (): Promise<void> => {
    readSale(draft);
    ask({ ...say.past, children: past?.text, run: async () => void action.run(() => showingFaults(put)) });
  };
  const submit = (): Promise<void> => showingFaults(past?.grave ? confirmPast : put);

  const onType = (typed: Texts): void => {
    const { zone, ...rest } = typed;
    setDraft(zone === undefined ? { ...draft, typed: rest } : inZone(draft, zone));
  };
  const shown = { stored: { ...draft.stored, zone: draft.zone }, typed: draft.typed };
  const section = (name: Section, fields: readonly Field[], below?: VNode): VNode => (
    <Card key={name} title={say.sections[name]}>
      <Inputs fields={fields} draft={shown} units={unitsOf(draft)} faults={faults} onType={onType} />
      {below}
    </Card>
  );
  const { sale: basics, when, ...others } = SECTIONS;
  const buttons = (
    <>
      <a class="button" href={`#/sales/${sale?.id ?? ''}`}>
        {say.discard}
      </a>
      <button type="submit" class="primary" disabled={action.busy}>
        {sale ? say.save : say.create}
      </button>
    </>
  );
  return (
    <Page title={title} about={say.about}>
      <Form action={action} submit={submit} buttons={buttons}>
        {section('sale', sale ? basics : [ID_FIELD, ...basics])}
        {section('when', [ZONE_FIELD, ...when], past && <Notice tone="warn">{past.text}</Notice>)}
        <ItemSheet draft={draft} onChange={setDraft} />
        <Items draft={draft} faults={faults} first={firstItem} onTurn={setFirstItem} onChange={setDraft} />
        {Object.entries(others).map(([name, fields]) => section(name as Section, fields))}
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
    <select aria-label={say.itemsShown} value={first} onInput={(event) => onTurn(Number(event.currentTarget.value))}>
      {Array.from({ length: Math.ceil(items.length / ITEMS_SHOWN) }, (_, page) => page * ITEMS_SHOWN).map((from) => (
        <option key={from} value={from}>
          {say.itemRange(from + 1, Math.min(from + ITEMS_SHOWN, items.length))}
        </option>
      ))}
    </select>
  );
  return (
    <Card title={say.items} actions={pager}>
      {faults.items && <p class="fault">{faults.items}</p>}
      {items.slice(first, first + ITEMS_SHOWN).map((item, offset) => (
        <fieldset key={item.key}>
          <legend>{say.item(first + offset + 1)}</legend>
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
              {say.removeItem}
            </button>
          )}
        </fieldset>
      ))}
      <button type="button" class="add" onClick={add}>
        {say.addItem}
      </button>
    </Card>
  );
}
