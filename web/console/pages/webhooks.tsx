import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { DEFAULT_EVENT_TYPES } from '../../../src/features/events/schemas.ts';
import {
  DEFAULT_OVERLAP_SECONDS,
  type Webhook as Hook,
  type WebhookInput,
} from '../../../src/features/webhooks/schemas.ts';
import { ORDER_EVENT_TYPES } from '../../../src/sale/entry.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { type Field, FormError } from '../forms/fields.ts';
import { useList, useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Card, Facts, Notice, Page, Secret, Show } from '../ui/parts.tsx';
import { List, Table } from '../ui/table.tsx';

const EVERY_MS = 3_000;

/** An event's type is a path, so its flag lands under `order`. */
type Values = { id: string; url: string; order: Record<string, boolean> };

const ID: Field = { path: 'id', label: 'Id', hint: 'A short name in lower case, such as shop.' };
const FIELDS: readonly Field[] = [
  { path: 'url', label: 'URL' },
  ...ORDER_EVENT_TYPES.map((type): Field => ({ path: type, label: type, kind: 'flag' })),
];

const flagOf = (type: string): string => type.replace('order.', '');
const flags = (events: readonly string[]): object => Object.fromEntries(events.map((type) => [flagOf(type), true]));

function inputOf({ url, order }: Values): WebhookInput {
  const events = ORDER_EVENT_TYPES.filter((type) => order[flagOf(type)]);
  if (events.length === 0) throw new Error('Choose at least one event.');
  return { url, events };
}

const stateOf = (hook: Hook): VNode => <Badge state={hook.disabled ? 'disabled' : 'active'} />;

export function Webhooks(): VNode {
  const admin = useAdmin();
  const hooks = useLoad(() => admin.webhooks());
  const [made, setMade] = useState<{ id: string; secret: string }>();
  const add = async (values: Values): Promise<void> => {
    // The same call would send an existing webhook's events elsewhere.
    if ((await admin.webhooks()).some(({ id }) => id === values.id)) {
      throw new FormError({ id: 'A webhook with this id exists already.' });
    }
    setMade(await admin.putWebhook(values.id, inputOf(values)));
    hooks.reload();
  };
  const start = { order: flags(DEFAULT_EVENT_TYPES) };
  const adding = hooks.value && (
    <Ask
      label="New webhook"
      title="New webhook"
      confirm="Add webhook"
      tone="primary"
      fields={[ID, ...FIELDS]}
      start={start}
      run={add}
    />
  );
  return (
    <Page title="Webhooks" about="Where your shop is told about orders." actions={adding}>
      {made && <Secret name={`Give your shop the signing secret of ${made.id}:`} value={made.secret} />}
      <Show of={hooks}>
        {(rows) => (
          <div class="card">
            <Table
              rows={rows}
              keyOf={(hook) => hook.id}
              empty="There are no webhooks yet."
              columns={[
                ['Webhook', (hook) => <a href={`#/webhooks/${hook.id}`}>{hook.id}</a>],
                ['State', stateOf],
                ['Events', (hook) => hook.events.length, 'figure'],
                ['URL', (hook) => hook.url, 'long'],
              ]}
            />
          </div>
        )}
      </Show>
    </Page>
  );
}

export function Webhook({ id }: { id: string }): VNode {
  const admin = useAdmin();
  const loaded = useLoad(() => admin.webhook(id), EVERY_MS);
  const [secret, setSecret] = useState<string>();
  const [replayed, setReplayed] = useState<string>();
  const remove = async (): Promise<void> => {
    await admin.deleteWebhook(id);
    location.hash = '#/webhooks';
  };
  const actions = (hook: Hook): VNode => (
    <>
      <Ask<Values>
        label="Edit"
        title={`Edit ${id}`}
        confirm={hook.disabled ? 'Save and enable' : 'Save'}
        fields={FIELDS}
        start={{ url: hook.url, order: flags(hook.events) }}
        run={(values) => admin.putWebhook(id, inputOf(values)).then(loaded.reload)}
      />
      <Ask<{ saleId: string }>
        label="Replay a sale"
        title="Send a sale’s events again"
        confirm="Send them all"
        fields={[{ path: 'saleId', label: 'Sale id' }]}
        run={(from) => admin.replayEvents(id, from).then(() => setReplayed(from.saleId))}
      >
        Every event from the sale’s start is sent again, with the id that it had the first time.
      </Ask>
      <Ask<{ overlapSeconds: number }>
        label="New secret"
        title="Replace the signing secret?"
        confirm="Replace it"
        fields={[{ path: 'overlapSeconds', label: 'Seconds that the old one signs too', kind: 'whole' }]}
        start={{ overlapSeconds: DEFAULT_OVERLAP_SECONDS }}
        run={async (overlap) => setSecret((await admin.rotateWebhookSecret(id, overlap)).secret)}
      />
      <Ask label="Delete" title={`Delete ${id}?`} confirm="Delete it" tone="danger" run={remove}>
        Your shop is told nothing more here, and what has not been delivered is dropped.
      </Ask>
    </>
  );
  return (
    <Show of={loaded}>
      {(hook) => (
        <Page
          title={`Webhook ${id}`}
          about={
            <>
              {stateOf(hook)} {hook.url}
            </>
          }
          actions={actions(hook)}
        >
          {secret && <Secret name="Give your shop the new signing secret:" value={secret} />}
          {replayed && <Notice tone="good">The events of {replayed} are being sent again.</Notice>}
          {hook.disabled && <Notice tone="warn">The endpoint answered 410 Gone. Edit and save to enable it.</Notice>}
          <Card title="Deliveries">
            <Facts
              facts={{
                Waiting: count(hook.deliveries.new),
                Retrying: count(hook.deliveries.retrying),
                'Given up': count(hook.deliveries.failed),
                ...(hook.oldSecretUntil && { 'The old secret signs until': when(hook.oldSecretUntil) }),
              }}
            />
            <p class="about">Sends {hook.events.join(', ')}.</p>
          </Card>
          <Failures id={id} />
        </Page>
      )}
    </Show>
  );
}

function Failures({ id }: { id: string }): VNode {
  const admin = useAdmin();
  const failures = useList(() => admin.webhookFailures(id), EVERY_MS);
  const replay = (eventId?: string) => (): Promise<void> => admin.replayFailures(id, { eventId }).then(failures.reload);
  return (
    <Card title="Failures" actions={<Act label="Replay all" disabled={!failures.value?.rows.length} run={replay()} />}>
      <List
        of={failures}
        keyOf={(failure) => failure.eventId}
        empty="No delivery is failing."
        columns={[
          ['Event', (failure) => <a href={`#/orders/${failure.orderId}`}>{failure.type}</a>],
          ['State', (failure) => <Badge state={failure.state} />],
          ['Error', (failure) => failure.error],
          ['Attempts', (failure) => failure.attempts, 'figure'],
          ['Last tried', (failure) => when(failure.lastFailedAt), 'long'],
          ['Next try', (failure) => (failure.nextAttemptAt ? when(failure.nextAttemptAt) : 'None'), 'long'],
          ['', (failure) => <Act label="Replay" run={replay(failure.eventId)} />],
        ]}
      />
    </Card>
  );
}
