// A spreadsheet that the operator chooses, and what is wrong with it.
import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { describeFaults, TABLE_LIMITS, TableError } from '../../../src/formats/table/faults.ts';
import type { FileOptions } from '../../../src/formats/table/table.ts';
import type { Action } from '../loading.ts';
import { explain } from '../problems.ts';
import { Notice } from '../ui/parts.tsx';
import { say, tableWords } from '../words/item-sheet.ts';

export type LoadFile = (name: string, bytes: Uint8Array, options: FileOptions) => Promise<void>;

interface Props {
  label: string;
  hint: string;
  action: Action;
  load: LoadFile;
}

export function FileField({ label, hint, action, load }: Props): VNode {
  const id = useId();
  const [chosen, setChosen] = useState<File>();
  const read = (file: File, options: FileOptions): Promise<void> =>
    action.run(async () => {
      setChosen(file);
      await load(file.name, new Uint8Array(await file.slice(0, TABLE_LIMITS.fileBytes + 1).arrayBuffer()), options);
    });
  const choose = (input: HTMLInputElement): void => {
    const file = input.files?.[0];
    // Or choosing the same file again, once it is corrected, would do nothing.
    input.value = '';
    if (file) void read(file, {});
  };
  return (
    <>
      <div class="field">
        <label for={id}>{label}</label>
        <input
          id={id}
          type="file"
          accept=".csv,.xlsx,.tsv,.txt"
          aria-describedby={`${id}-notes`}
          disabled={action.busy}
          onChange={(event) => choose(event.currentTarget)}
        />
        <div id={`${id}-notes`} class="notes">
          <p>{hint}</p>
        </div>
      </div>
      {action.error instanceof TableError && chosen ? (
        <Refusal name={chosen.name} error={action.error} retry={(options) => read(chosen, options)} />
      ) : (
        action.error !== undefined && <Notice tone="bad">{explain(action.error, 'reading')}</Notice>
      )}
    </>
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
