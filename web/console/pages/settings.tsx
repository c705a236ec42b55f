import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SettingsLog, Settings as Values } from '../../../src/features/settings/schemas.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { clashes, type Draft, type Field, FormError, faultsOf, PLAIN, valueOfDraft } from '../forms/fields.ts';
import { Form, Inputs } from '../forms/inputs.tsx';
import { useAction, useList, useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { useAdmin } from '../session.ts';
import { when } from '../time.ts';
import { Card, Notice, Page, Show } from '../ui/parts.tsx';
import { List } from '../ui/table.tsx';

const EVERY_MS = 10_000;
const MAX_LOGGED_ENTRIES = 5;

const whole = (path: string, label: string, hint?: string): Field => ({ path, label, hint, kind: 'whole' });

const SECTIONS: Readonly<Record<string, readonly Field[]>> = {
  'Rate limits': [
    whole('buyerRate.requests', 'Purchases per buyer', 'In one sale, within the window.'),
    whole('buyerRate.windowSeconds', 'Window in seconds'),
    whole('saleRate.perSecond', 'Purchases a second', 'For each sale.'),
    whole('saleRate.burst', 'Burst', 'The most at once, for each sale.'),
  ],
  Access: [
    { path: 'corsOrigins', label: 'Shop origins', kind: 'lines', hint: 'One a line, such as https://shop.example.' },
  ],
  'Overload and recovery': [
    whole('maxInFlight', 'Requests in flight', 'For each process.'),
    whole('maxConnections', 'Connections', 'For each process.'),
    whole('maxSockets', 'WebSockets', 'For each process.'),
    whole('maxDelayMs', 'Delay in milliseconds', 'How far a process may fall behind before it sheds.'),
    whole('maxBacklogSeconds', 'Backlog in seconds', 'How old the queue may get before no more are admitted.'),
    whole('breaker.errorPercent', 'Breaker opens at', 'The percentage of calls to Redis or SQL that fail.'),
    whole('breaker.openSeconds', 'Seconds that it stays open'),
    whole('gateRetentionSeconds', 'Seconds in Redis', 'How long after its end a sale stays there.'),
  ],
};
const FIELDS: readonly Field[] = Object.values(SECTIONS).flat();

export function Settings(): VNode {
  const admin = useAdmin();
  const settings = useLoad(() => admin.settings(), EVERY_MS);
  const log = useList(() => admin.settingsLog());
  const reload = (): void => {
    settings.reload();
    log.reload();
  };
  const pause = (paused: boolean) => (): Promise<void> => admin.changeSettings({ paused }).then(reload);
  const theSwitch = settings.value?.paused ? (
    <Act label="Resume all sales" tone="primary" run={pause(false)} />
  ) : (
    <Ask label="Pause all sales" title="Pause every sale?" confirm="Pause them all" tone="danger" run={pause(true)}>
      Nobody can buy until you resume. Orders can still be paid, and still expire.
    </Ask>
  );
  return (
    <Page
      title="Settings"
      about="A change reaches every instance within a second."
      actions={settings.value && theSwitch}
    >
      {settings.value?.paused && <Notice tone="warn">All sales are paused.</Notice>}
      <Show of={settings}>{(stored) => <SettingsForm stored={stored} done={reload} />}</Show>
      <Card title="Changes">
        <List
          of={log}
          keyOf={(change) => String(change.version)}
          empty="The settings have never been changed."
          columns={[
            ['When', (change) => when(change.at)],
            ['By', (change) => change.actor],
            ['Set to', describeChange, 'long'],
          ]}
        />
      </Card>
    </Page>
  );
}

function describeChange({ changed, blocks = [] }: SettingsLog['changes'][number]): string {
  const lists = blocks.map(({ kind, action, count: total, values }) => {
    const which = total > MAX_LOGGED_ENTRIES ? count(total) : values.join(', ');
    return `${action === 'added' ? 'blocked' : 'unblocked'} ${kind === 'buyer' ? 'buyers' : 'addresses'}: ${which}`;
  });
  return [...Object.entries(changed).map(describe), ...lists].join('; ');
}

function describe([name, value]: [string, unknown]): string {
  const long = Array.isArray(value) && value.length > MAX_LOGGED_ENTRIES;
  return `${name}: ${long ? `${count(value.length)} entries` : JSON.stringify(value)}`;
}

function SettingsForm({ stored, done }: { stored: Values; done(): void }): VNode {
  const admin = useAdmin();
  const action = useAction();
  const [draft, setDraft] = useState<Draft>({ stored, typed: {} });
  const [saved, setSaved] = useState(false);
  const touched = Object.keys(draft.typed).map((path) => path.split('.')[0]);

  // A setting is replaced whole, so it is read again first: somebody may have changed a part of it.
  const save = async (): Promise<void> => {
    const latest = { stored: await admin.settings(), typed: draft.typed };
    const faults = clashes(FIELDS, draft, latest.stored, PLAIN);
    setDraft(latest);
    if (Object.keys(faults).length > 0)
      throw new FormError(faults, 'Not saved yet. Check the marked fields, and save again.');
    const values = Object.entries(valueOfDraft<Values>(FIELDS, latest));
    const patch = Object.fromEntries(values.filter(([name]) => touched.includes(name)));
    setDraft({ stored: await admin.changeSettings(patch), typed: {} });
    setSaved(true);
    done();
  };
  const buttons = (
    <>
      {saved && touched.length === 0 && <span role="status">Saved.</span>}
      <button type="submit" class="primary" disabled={action.busy || touched.length === 0}>
        Save settings
      </button>
    </>
  );
  return (
    <Form action={action} submit={save} buttons={buttons}>
      {Object.entries(SECTIONS).map(([title, fields]) => (
        <Card key={title} title={title}>
          <Inputs
            fields={fields}
            draft={draft}
            faults={faultsOf(action.error)}
            onType={(typed) => setDraft({ ...draft, typed })}
          />
        </Card>
      ))}
    </Form>
  );
}
