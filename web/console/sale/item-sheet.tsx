// The items of the sale's form, from a spreadsheet and to one. Nothing is saved until the form is.
import type { VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { ITEM_COLUMNS, type Item } from '../../../src/formats/items/columns.ts';
import { readItems } from '../../../src/formats/items/read.ts';
import { type Export, fieldText, writeItems } from '../../../src/formats/items/write.ts';
import { describeFaults, TABLE_LIMITS, TableError } from '../../../src/formats/table/faults.ts';
import type { FileOptions } from '../../../src/formats/table/table.ts';
import { useAsk } from '../forms/ask.tsx';
import { readDraft } from '../forms/fields.ts';
import { useAction } from '../loading.ts';
import { explain } from '../problems.ts';
import { offerFile } from '../ui/download.ts';
import { Card, Notice } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';
import { say, tableWords } from '../words/item-sheet.ts';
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
  const id = useId();
  const ask = useAsk();
  const action = useAction(say.title);
  const [chosen, setChosen] = useState<File>();
  // The form may be typed in while a file is being read.
  const latest = useRef(draft);
  latest.current = draft;

  const load = (file: File, options: FileOptions): Promise<void> =>
    action.run(async () => {
      setChosen(file);
      const { currency } = unitsOf(latest.current);
      if (!/^[A-Z]{3}$/.test(currency)) throw new Error(say.currencyFirst);
      const bytes = new Uint8Array(await file.slice(0, TABLE_LIMITS.fileBytes + 1).arrayBuffer());
      const items = (await readItems(bytes, currency, options)).map(({ item }) => item);
      const changes = itemChanges(itemsIn(latest.current).items, items, currency);
      ask({
        title: say.previewTitle(file.name),
        confirm: say.use,
        tone: changes.removed.length > 0 ? 'danger' : 'primary',
        children: <Preview changes={changes} currency={currency} />,
        run: async () => onChange({ ...latest.current, items: items.map((item) => importedDraft(item, currency)) }),
      });
    });
  const choose = (input: HTMLInputElement): void => {
    const file = input.files?.[0];
    // Or choosing the same file again, once it is corrected, would do nothing.
    input.value = '';
    if (file) void load(file, {});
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
      <div class="field">
        <label for={id}>{say.file}</label>
        <input
          id={id}
          type="file"
          accept=".csv,.xlsx,.tsv,.txt"
          aria-describedby={`${id}-notes`}
          disabled={action.busy}
          onChange={(event) => choose(event.currentTarget)}
        />
        <div id={`${id}-notes`} class="notes">
          <p>{say.hint}</p>
        </div>
      </div>
      {action.error instanceof TableError && chosen ? (
        <Refusal name={chosen.name} error={action.error} retry={(options) => load(chosen, options)} />
      ) : (
        action.error !== undefined && <Notice tone="bad">{explain(action.error, 'reading')}</Notice>
      )}
    </Card>
  );
}

function Refusal({
  name,
  error,
  retry,
}: {
  name: string;
  error: TableError;
  retry(options: FileOptions): void;
}): VNode {
  const { faults, choice = { sheets: [] } } = error;
  const ways: [string, FileOptions][] =
    'sheets' in choice
      ? choice.sheets.map((sheet) => [say.readSheet(sheet), { sheet }])
      : Object.entries(say.encodings).map(([encoding, label]) => [label, { encoding }]);
  return (
    <Notice tone="bad">
      <p>{say.notRead(name)}</p>
      <ul>
        {describeFaults(faults, tableWords).map((line) => (
          <li key={line}>{line}</li>
        ))}
      </ul>
      <div class="buttons">
        {ways.map(([label, options]) => (
          <button key={label} type="button" onClick={() => retry(options)}>
            {label}
          </button>
        ))}
      </div>
    </Notice>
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
