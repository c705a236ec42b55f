import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { KeyInput, KeyScope, NewApiKey } from '../../../src/features/keys/schemas.ts';
import { Ask } from '../forms/ask.tsx';
import type { Field } from '../forms/fields.ts';
import { useLoad } from '../loading.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Page, Secret, Show } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';

const SCOPES: Readonly<Record<KeyScope, string>> = {
  metrics: 'metrics: scrape /metrics',
  read: 'read: look, and change nothing',
  orders: 'orders: also change orders',
  admin: 'admin: everything',
};

const FIELDS: readonly Field[] = [
  { path: 'name', label: 'Name', hint: 'In lower case. It stands in timelines and logs.' },
  { path: 'scope', label: 'Scope', choices: SCOPES },
];

export function Keys(): VNode {
  const admin = useAdmin();
  const keys = useLoad(() => admin.keys());
  const [made, setMade] = useState<NewApiKey>();
  const make = async (input: KeyInput): Promise<void> => {
    setMade(await admin.createKey(input));
    keys.reload();
  };
  const revoke = (name: string): VNode => {
    const run = async (): Promise<void> => {
      await admin.revokeKey(name);
      if (made?.name === name) setMade(undefined);
      keys.reload();
    };
    return (
      <Ask label="Revoke" title={`Revoke ${name}?`} confirm="Revoke it" tone="danger" run={run}>
        Whatever uses this key is shut out within a second. This cannot be undone.
      </Ask>
    );
  };
  const making = keys.value && (
    <Ask
      label="New key"
      title="New API key"
      confirm="Make key"
      tone="primary"
      fields={FIELDS}
      start={{ scope: 'read' }}
      run={make}
    />
  );
  return (
    <Page title="API keys" about="Give each person and program a key with the least that it needs." actions={making}>
      {made && <Secret name={`Copy the key ${made.name} now. It is not shown again:`} value={made.key} />}
      <Show of={keys}>
        {(rows) => (
          <div class="card">
            <Table
              rows={rows}
              keyOf={(key) => key.name}
              empty="There is only the master key."
              columns={[
                ['Name', (key) => <strong>{key.name}</strong>],
                ['Scope', (key) => SCOPES[key.scope], 'long'],
                ['Made', (key) => `${when(key.createdAt)}, by ${key.createdBy}`, 'long'],
                ['', (key) => revoke(key.name)],
              ]}
            />
          </div>
        )}
      </Show>
    </Page>
  );
}
