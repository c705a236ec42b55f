import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminSale } from '../../../src/api/sales.ts';
import { useAsk } from '../forms/ask.tsx';
import { type Field, FormError, faultsOf, type Texts } from '../forms/fields.ts';
import { Form, Inputs } from '../forms/inputs.tsx';
import { useAction, useLoad } from '../loading.ts';
import { leaveSaved, useUnsaved } from '../route.ts';
import { draftOf, inZone, readSale, rebase, unitsOf } from '../sale/draft.ts';
import { ID_FIELD, type ListName, SECTIONS } from '../sale/fields.ts';
import { ItemSheet } from '../sale/item-sheet.tsx';
import { Rows } from '../sale/rows.tsx';
import { pastTime } from '../sale/warnings.ts';
import { hasCode, useAdmin } from '../session.ts';
import { ZONES } from '../time.ts';
import { Card, Notice, Page, Show } from '../ui/parts.tsx';
import { say } from '../words/sale-form.ts';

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
  const [rowsAt, setRowsAt] = useState({ pools: 0, slots: 0, items: 0 });
  const turn = (list: string, at: number): void => setRowsAt((before) => ({ ...before, [list]: at }));
  // Most sales use no baskets, pools or slots, so those cards wait behind a button. Once shown, they stay.
  const [unfolded, setUnfolded] = useState(false);
  const { linesPerOrder = 1, limitBy } = draft.stored;
  if (!unfolded && (linesPerOrder > 1 || limitBy || draft.pools.length + draft.slots.length > 0)) setUnfolded(true);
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
      for (const path of Object.keys(faultsOf(error)).reverse()) {
        const [, list, index] = /^(\w+)\[(\d+)\]/.exec(path) ?? [];
        if (list !== undefined) turn(list, Number(index));
      }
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
  const rows = (list: ListName): VNode => (
    <Rows
      key={list}
      list={list}
      draft={draft}
      faults={faults}
      at={rowsAt[list]}
      onTurn={(at) => turn(list, at)}
      onChange={setDraft}
    />
  );
  const { sale: basics, when, baskets, ...others } = SECTIONS;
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
        {unfolded ? (
          [section('baskets', baskets), rows('pools'), rows('slots')]
        ) : (
          <button type="button" class="add" onClick={() => setUnfolded(true)}>
            {say.unfold}
          </button>
        )}
        <ItemSheet draft={draft} onChange={setDraft} />
        {rows('items')}
        {Object.entries(others).map(([name, fields]) => section(name as Section, fields))}
      </Form>
    </Page>
  );
}
