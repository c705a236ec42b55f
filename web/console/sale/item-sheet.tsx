// The items of the sale's form, from a spreadsheet and to one. Nothing is saved until the form is.
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { ITEM_COLUMNS, type Item } from '../../../src/formats/items/columns.ts';
import { readItems } from '../../../src/formats/items/read.ts';
import { type Export, fieldText, writeItems } from '../../../src/formats/items/write.ts';
import { useAsk } from '../forms/ask.tsx';
import { readDraft } from '../forms/fields.ts';
import { FileField, type LoadFile } from '../forms/file-field.tsx';
import { useAction } from '../loading.ts';
import { offerFile } from '../ui/download.ts';
import { Card } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';
import { say } from '../words/item-sheet.ts';
import { LANGUAGE } from '../words/language.ts';
import { type SaleDraft, unitsOf } from './draft.ts';
import { ITEM_FIELDS } from './fields.ts';
import { type ItemChanges, importedDraft, itemChanges } from './item-changes.ts';

const CHANGES_SHOWN = 200;
const chinese = LANGUAGE === 'zh';

/** The items as the form has them now, and the number of the first in which typed text cannot be read. */
function itemsIn(draft: SaleDraft): { items: Item[]; faulty: number } {
  const read = draft.items.map((item) => ({ ...readDraft(ITEM_FIELDS, item, unitsOf(draft)), typed: item.typed }));
  return {
    items: read.map(({ value }) => value as Item).filter(({ sku }) => sku !== undefined),
    faulty: 1 + read.findIndex(({ faults, typed }) => Object.keys(faults).some((path) => typed[path])),
  };
}

export function ItemSheet({ draft, onChange }: { draft: SaleDraft; onChange(draft: SaleDraft): void }): VNode {
  const ask = useAsk();
  const action = useAction(say.title);
  // The form may be typed in while a file is being read.
  const latest = useRef(draft);
  latest.current = draft;

  const load: LoadFile = async (name, bytes, options) => {
    const { currency } = unitsOf(latest.current);
    if (!/^[A-Z]{3}$/.test(currency)) throw new Error(say.currencyFirst);
    const items = (await readItems(bytes, currency, options)).map(({ item }) => item);
    const changes = itemChanges(itemsIn(latest.current).items, items, currency);
    ask({
      title: say.previewTitle(name),
      confirm: say.use,
      tone: changes.removed.length > 0 ? 'danger' : 'primary',
      children: <Preview changes={changes} currency={currency} />,
      run: async () => onChange({ ...latest.current, items: items.map((item) => importedDraft(item, currency)) }),
    });
  };
  const save = (format: Export['format']): Promise<void> =>
    action.run(async () => {
      const { items, faulty } = itemsIn(draft);
      if (faulty > 0) throw new Error(say.correctFirst(faulty));
      const file = await writeItems(items, unitsOf(draft).currency, { format, chinese });
      offerFile(`${draft.stored.id ?? 'sale'}-items.${format}`, file);
    });

  const downloads = (['xlsx', 'csv'] as const).map((format) => (
    <button key={format} type="button" disabled={action.busy} onClick={() => save(format)}>
      {say.download[format]}
    </button>
  ));
  return (
    <Card title={say.title} actions={downloads}>
      <FileField label={say.file} hint={say.hint} action={action} load={load} />
    </Card>
  );
}

function Preview({ changes, currency }: { changes: ItemChanges; currency: string }): VNode {
  const { added, removed, changed, reordered } = changes;
  const shown = (text: string | undefined): string =>
    text === undefined ? say.blank : text.length > 100 ? `${text.slice(0, 100)}…` : text;
  const rows = [
    ...removed.map(({ sku, title }) => ({ sku, text: say.removed(title ?? '') })),
    ...changed.map(({ sku, field, from, to }) => ({
      sku,
      text: say.changed(chinese ? ITEM_COLUMNS[field].headings[0] : field, shown(from), shown(to)),
    })),
    ...added.map((item) => ({
      sku: item.sku,
      text: say.added(item.title, `${fieldText(item, 'price', currency)} ${currency}`, item.stock),
    })),
  ];
  return (
    <>
      <p>
        {say.summary(added.length, new Set(changed.map(({ sku }) => sku)).size, removed.length)}
        {reordered && say.reordered}
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it */}
      <section class="preview" aria-label={say.changes} tabIndex={0}>
        <Table
          rows={rows.slice(0, CHANGES_SHOWN)}
          keyOf={({ sku, text }) => `${sku} ${text}`}
          empty={reordered ? '' : say.same}
          columns={[
            ['SKU', ({ sku }) => sku, 'long'],
            [say.changes, ({ text }) => text, 'long'],
          ]}
        />
      </section>
      {rows.length > CHANGES_SHOWN && <p>{say.andMore(rows.length - CHANGES_SHOWN)}</p>}
    </>
  );
}
