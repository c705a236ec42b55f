import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { DEFAULT_EVENT_TYPES, EVENT_TYPES } from '../../../src/features/events/schemas.ts';
import {
  DEFAULT_OVERLAP_SECONDS,
  type ListedWebhook as Hook,
  type WebhookInput,
} from '../../../src/features/webhooks/schemas.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { type Field, FormError, get } from '../forms/fields.ts';
import { useList, useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { stepName } from '../order/changes.tsx';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Badge, Card, Facts, Notice, Page, Secret, Show } from '../ui/parts.tsx';
import { List, Table } from '../ui/table.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/webhooks.ts';

const EVERY_MS = 3_000;

/** An event's type is a path, so its flag lands under `order`, `place`, `draw` or `sale`. */
type Values = { id: string; url: string };

const nameOf = (type: string): string => say.eventNames[type as keyof typeof say.eventNames] ?? stepName(type);

const ID: Field = { path: 'id', ...say.id };
const FIELDS: readonly Field[] = [
  { path: 'url', label: say.url },
  ...EVENT_TYPES.map((type): Field => ({ path: type, label: nameOf(type), hint: type, kind: 'flag' })),
];

function flags(events: readonly string[]): object {
  const groups: Record<string, object> = {};
  for (const [group = '', name = ''] of events.map((type) => type.split('.')))
    groups[group] = { ...groups[group], [name]: true };
  return groups;
}

function inputOf(values: Values): WebhookInput {
  const events = EVENT_TYPES.filter((type) => get(values, type));
  if (events.length === 0) throw new Error(say.noEvents);
  return { url: values.url, events };
}

const stateOf = (hook: Hook): VNode => <Badge state={hook.health} />;

export function Webhooks(): VNode {
  const admin = useAdmin();
  const hooks = useLoad(() => admin.webhooks(), EVERY_MS);
  const [made, setMade] = useState<{ id: string; secret: string }>();
  const add = async (values: Values): Promise<void> => {
    // The same call would send an existing webhook's events elsewhere.
    if ((await admin.webhooks()).some(({ id }) => id === values.id)) {
      throw new FormError({ id: say.exists });
    }
    setMade(await admin.putWebhook(values.id, inputOf(values)));
    hooks.reload();
  };
  const start = flags(DEFAULT_EVENT_TYPES);
  const adding = hooks.value && <Ask {...say.add} tone="primary" fields={[ID, ...FIELDS]} start={start} run={add} />;
  return (
    <Page title={say.title} about={say.about} actions={adding}>
      {made && <Secret name={say.secretOf(made.id)} value={made.secret} />}
      <Show of={hooks}>
        {(rows) => (
          <div class="card">
            <Table
              rows={rows}
              keyOf={(hook) => hook.id}
              empty={say.empty}
              columns={[
                [say.webhook, (hook) => <a href={`#/webhooks/${hook.id}`}>{hook.id}</a>],
                [common.state, stateOf],
                [say.events, (hook) => hook.events.length, 'figure'],
                [say.url, (hook) => hook.url, 'long'],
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
  // Saving would undo a colleague's edit, and a second new secret would retire the one that the shop still uses.
  const expectUnchanged = async (shown: Hook): Promise<void> => {
    const terms = ({ url, events, oldSecretUntil }: Hook): string => JSON.stringify([url, events, oldSecretUntil]);
    if (terms(await admin.webhook(id)) !== terms(shown)) throw new Error(say.changed);
  };
  const actions = (hook: Hook): VNode => (
    <>
      <Ask<Values>
        label={common.edit}
        title={say.editTitle(id)}
        confirm={hook.disabled ? say.saveAndEnable : say.save}
        fields={FIELDS}
        start={{ url: hook.url, ...flags(hook.events) }}
        run={async (values) => {
          await expectUnchanged(hook);
          await admin.putWebhook(id, inputOf(values));
          loaded.reload();
        }}
      />
      <Ask<{ saleId: string }>
        {...say.replaySale}
        fields={[{ path: 'saleId', label: say.saleId }]}
        run={(from) => admin.replayEvents(id, from).then(() => setReplayed(from.saleId))}
      >
        {say.replayAbout} {hook.disabled && say.heldBack}
      </Ask>
      <Ask<{ overlapSeconds: number }>
        {...say.rotate}
        fields={[{ path: 'overlapSeconds', label: say.overlap, kind: 'seconds' }]}
        start={{ overlapSeconds: DEFAULT_OVERLAP_SECONDS }}
        run={async (overlap) => {
          await expectUnchanged(hook);
          setSecret((await admin.rotateWebhookSecret(id, overlap)).secret);
          loaded.reload();
        }}
      />
      <Ask label={say.remove} title={say.removeTitle(id)} confirm={say.removeIt} tone="danger" run={remove}>
        {say.removeAbout}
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
          {secret && <Secret name={say.newSecret} value={secret} />}
          {replayed && (
            <Notice tone={hook.disabled ? 'warn' : 'plain'}>
              {say.queued(replayed)} {hook.disabled && say.heldBack}
            </Notice>
          )}
          {hook.health !== 'ok' && <Notice tone="warn">{say.trouble[hook.health]}</Notice>}
          <Card title={say.deliveries}>
            <Facts
              facts={{
                [say.waiting]: count(hook.deliveries.new),
                [common.states.retrying]: count(hook.deliveries.retrying),
                [common.states.failed]: count(hook.deliveries.failed),
                ...(hook.oldSecretUntil && { [say.oldSecretUntil]: when(hook.oldSecretUntil) }),
              }}
            />
            <p class="about">{say.sends(hook.events.join(common.comma))}</p>
          </Card>
          <Failures id={id} disabled={hook.disabled} />
        </Page>
      )}
    </Show>
  );
}

/** A disabled webhook sends nothing, so a replay would only take its failures out of sight. */
function Failures({ id, disabled }: { id: string; disabled: boolean }): VNode {
  const admin = useAdmin();
  const failures = useList(() => admin.webhookFailures(id), EVERY_MS);
  const replay = (eventId?: string) => (): Promise<void> => admin.replayFailures(id, { eventId }).then(failures.reload);
  return (
    <Card
      title={say.failures}
      actions={<Act label={say.replayAll} disabled={disabled || !failures.value?.rows.length} run={replay()} />}
    >
      <List
        of={failures}
        keyOf={(failure) => failure.eventId}
        empty={say.noFailures}
        columns={[
          [
            say.event,
            ({ orderId, saleId, type }) => <a href={orderId ? `#/orders/${orderId}` : `#/sales/${saleId}`}>{type}</a>,
          ],
          [common.state, (failure) => <Badge state={failure.state} />],
          [common.error, (failure) => failure.error],
          [say.attempts, (failure) => failure.attempts, 'figure'],
          [say.lastTried, (failure) => when(failure.lastFailedAt), 'long'],
          [say.nextTry, (failure) => (failure.nextAttemptAt ? when(failure.nextAttemptAt) : common.none), 'long'],
          ['', (failure) => <Act label={say.replay} disabled={disabled} run={replay(failure.eventId)} />],
        ]}
      />
    </Card>
  );
}
