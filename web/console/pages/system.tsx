import type { VNode } from 'preact';
import type { Instance } from '../../../src/features/instances/schemas.ts';
import { ROLES, WITHOUT_ROLE } from '../../../src/platform/roles.ts';
import { useList, useLoad } from '../loading.ts';
import { searchLink } from '../route.ts';
import { when } from '../time.ts';
import { Card, Notice, Page, Show } from '../ui/parts.tsx';
import { List, Table } from '../ui/table.tsx';

const EVERY_MS = 3_000;

export function System(): VNode {
  const instances = useLoad((admin) => admin.instances(), EVERY_MS);
  const letters = useList((admin) => admin.deadLetters(), EVERY_MS);
  return (
    <Page title="System">
      <Card title="Instances">
        <Show of={instances}>{(rows) => <Instances rows={rows} />}</Show>
      </Card>
      <Card title="Dead letters">
        <p class="about">
          Purchases that the database would not store. Each has failed, and its units are on sale again.
        </p>
        <List
          of={letters}
          keyOf={(letter) => letter.requestId}
          empty="There are no dead letters."
          columns={[
            [
              'Request',
              ({ requestId }) => (
                <a class="id" href={searchLink({ q: requestId })}>
                  {requestId}
                </a>
              ),
            ],
            ['Sale', (letter) => letter.saleId],
            ['Buyer', (letter) => letter.buyerId],
            ['Failed', (letter) => when(letter.failedAt), 'long'],
            ['Error', (letter) => letter.error, 'long'],
          ]}
        />
      </Card>
    </Page>
  );
}

function Instances({ rows }: { rows: Instance[] }): VNode {
  const missing = ROLES.filter((role) => !rows.some((instance) => instance.roles.includes(role)));
  return (
    <>
      {missing.length > 0 && (
        <Notice tone="warn">
          No running instance has these roles: {missing.join(', ')}.{' '}
          {missing.map((role) => WITHOUT_ROLE[role]).join(' ')}
        </Notice>
      )}
      <Table
        rows={rows}
        keyOf={(instance) => instance.id}
        empty="No instance has reported yet."
        columns={[
          ['Host', (instance) => <strong>{instance.host}</strong>],
          ['Process', (instance) => instance.pid],
          ['Version', (instance) => instance.version],
          ['Roles', (instance) => instance.roles.join(', '), 'long'],
          ['Started', (instance) => when(instance.startedAt), 'long'],
          ['Last seen', (instance) => when(instance.seenAt), 'long'],
        ]}
      />
    </>
  );
}
