import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ApiKey, KeyInput, NewApiKey } from '../../../src/features/keys/schemas.ts';
import { Ask } from '../forms/ask.tsx';
import { type Field, FormError } from '../forms/fields.ts';
import { useLoad } from '../loading.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Page, Secret, Show } from '../ui/parts.tsx';
import { Table } from '../ui/table.tsx';
import { actorName, common } from '../words/common.ts';
import { say } from '../words/keys.ts';

const EVERY_MS = 5_000;

const FIELDS: readonly Field[] = [
  { path: 'name', ...say.name },
  { path: 'scope', label: say.scope, choices: say.scopes },
  { path: 'expiresAt', kind: 'time', optional: true, label: say.expires },
  { path: 'sales', kind: 'lines', optional: true, ...say.sales },
];

function expiryOf({ expiresAt, expired }: ApiKey): string {
  if (expiresAt === undefined) return say.never;
  return expired ? say.expired(when(expiresAt)) : when(expiresAt);
}

export function Keys(): VNode {
  const admin = useAdmin();
  const keys = useLoad(() => admin.keys(), EVERY_MS);
  const [made, setMade] = useState<NewApiKey>();
  const make = async (input: KeyInput): Promise<void> => {
    if ((await admin.keys()).some(({ name }) => name === input.name)) throw new FormError({ name: say.exists });
    setMade(await admin.createKey({ ...input, sales: input.sales?.length ? input.sales : undefined }));
    keys.reload();
  };
  const revoke = (name: string): VNode => {
    const run = async (): Promise<void> => {
      await admin.revokeKey(name);
      if (made?.name === name) setMade(undefined);
      keys.reload();
    };
    return (
      <Ask label={say.revoke} title={say.revokeTitle(name)} confirm={say.revokeIt} tone="danger" run={run}>
        {say.revokeAbout}
      </Ask>
    );
  };
  const making = keys.value && (
    <Ask {...say.make} tone="primary" fields={FIELDS} start={{ scope: 'read' }} run={make} />
  );
  return (
    <Page title={say.title} about={say.about} actions={making}>
      {made && <Secret name={say.copy(made.name)} value={made.key} />}
      <Show of={keys}>
        {(rows) => (
          <div class="card">
            <Table
              rows={rows}
              keyOf={(key) => key.name}
              empty={say.empty}
              columns={[
                [say.name.label, (key) => <strong>{key.name}</strong>],
                [say.scope, (key) => say.scopes[key.scope], 'long'],
                [say.sales.label, (key) => key.sales?.join(common.comma) ?? say.allSales, 'long'],
                [say.expires, expiryOf, 'long'],
                [say.made, (key) => common.doneBy(when(key.createdAt), actorName(key.createdBy)), 'long'],
                ['', (key) => revoke(key.name)],
              ]}
            />
          </div>
        )}
      </Show>
    </Page>
  );
}
