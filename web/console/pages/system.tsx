import type { VNode } from 'preact';
import type { Instance } from '../../../src/features/instances/schemas.ts';
import { ROLES } from '../../../src/platform/roles.ts';
import { useList, useLoad } from '../loading.ts';
import { searchLink } from '../route.ts';
import { when } from '../time.ts';
import { Card, Notice, Page, Show } from '../ui/parts.tsx';
import { List, Table } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/system.ts';

const EVERY_MS = 3_000;

export function System(): VNode {
  const instances = useLoad((admin) => admin.instances(), EVERY_MS);
  const letters = useList((admin) => admin.deadLetters(), EVERY_MS);
  return (
    <Page title={say.title}>
      <Card title={say.instances}>
        <Show of={instances}>{(rows) => <Instances rows={rows} />}</Show>
      </Card>
      <Card title={say.deadLetters}>
        <p class="about">{say.deadLettersAbout}</p>
        <List
          of={letters}
          keyOf={(letter) => letter.requestId}
          empty={say.noDeadLetters}
          columns={[
            [
              common.request,
              ({ requestId }) => (
                <a class="id" href={searchLink({ q: requestId })}>
                  {requestId}
                </a>
              ),
            ],
            [common.sale, (letter) => letter.saleId],
            [common.buyer, (letter) => letter.buyerId],
            [say.failed, (letter) => when(letter.failedAt), 'long'],
            [common.error, (letter) => letter.error, 'long'],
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
          {say.missing(missing.join(', '))} {missing.map((role) => say.without[role]).join(' ')}
        </Notice>
      )}
      <Table
        rows={rows}
        keyOf={(instance) => instance.id}
        empty={say.noInstances}
        columns={[
          [say.host, (instance) => <strong>{instance.host}</strong>],
          [say.process, (instance) => instance.pid],
          [say.version, (instance) => instance.version],
          [say.roles, (instance) => instance.roles.join(', '), 'long'],
          [say.started, (instance) => when(instance.startedAt), 'long'],
          [say.lastSeen, (instance) => when(instance.seenAt), 'long'],
        ]}
      />
    </>
  );
}
