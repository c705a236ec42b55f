import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Settings as Values } from '../../../src/features/settings/schemas.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { clashes, type Draft, FormError, faultsOf, PLAIN, type Texts } from '../forms/fields.ts';
import { Form, Inputs } from '../forms/inputs.tsx';
import { useAction, useList, useLoad } from '../loading.ts';
import { useUnsaved } from '../route.ts';
import { useAdmin, useMay } from '../session.ts';
import { describeChange, FIELDS, patchOf, SECTIONS, settingsDraft } from '../settings/fields.ts';
import { when } from '../time.ts';
import { Card, Notice, Page, Show } from '../ui/parts.tsx';
import { List } from '../ui/table.tsx';
import { actorName } from '../words/common.ts';
import { say } from '../words/settings.ts';

const EVERY_MS = 3_000;

export function Settings(): VNode {
  const admin = useAdmin();
  const settings = useLoad(() => admin.settings(), EVERY_MS);
  const log = useList(() => admin.settingsLog(), EVERY_MS);
  const reload = (): void => {
    settings.reload();
    log.reload();
  };
  const pause = (paused: boolean) => (): Promise<void> => admin.changeSettings({ paused }).then(reload);
  const theSwitch = settings.value?.paused ? (
    <Act label={say.resumeAll} tone="primary" run={pause(false)} />
  ) : (
    <Ask {...say.pauseAll} tone="danger" run={pause(true)}>
      {say.pauseAbout}
    </Ask>
  );
  return (
    <Page title={say.title} about={say.about} actions={settings.value && theSwitch}>
      {settings.value?.paused && <Notice tone="warn">{say.allPaused}</Notice>}
      <Show of={settings}>{(stored) => <SettingsForm stored={stored} done={reload} />}</Show>
      <Card title={say.changes}>
        <List
          of={log}
          keyOf={(change) => String(change.version)}
          empty={say.noChanges}
          columns={[
            [say.when, (change) => when(change.at)],
            [say.by, (change) => actorName(change.actor), 'long'],
            [say.setTo, (change) => describeChange(change).map((line) => <p key={line}>{line}</p>), 'long'],
          ]}
        />
      </Card>
    </Page>
  );
}

function SettingsForm({ stored, done }: { stored: Values; done(): void }): VNode {
  const admin = useAdmin();
  const action = useAction(say.save);
  /** What was typed, and the settings that it was typed over. The other fields follow the engine. */
  const [edit, setEdit] = useState<Draft>();
  const [saved, setSaved] = useState<{ values: Values; replaces: Values }>();
  const typed = edit?.typed ?? {};
  const current = saved?.replaces === stored ? saved.values : stored;
  useUnsaved(edit !== undefined);

  // A setting is replaced whole, so it is read again first: somebody may have changed a part of it meanwhile.
  const save = async (): Promise<void> => {
    const latest = await admin.settings();
    const faults = clashes(FIELDS, edit ?? { stored, typed }, latest, PLAIN);
    setEdit({ stored: latest, typed });
    if (Object.keys(faults).length > 0) throw new FormError(faults, say.clash);
    setSaved({ values: await admin.changeSettings(patchOf(latest, typed)), replaces: stored });
    setEdit(undefined);
    done();
  };
  const onType = (texts: Texts): void => setEdit({ stored: edit?.stored ?? current, typed: texts });
  const cards = SECTIONS.map(([title, fields]) => (
    <Card key={title} title={title}>
      <Inputs fields={fields} draft={settingsDraft(current, typed)} faults={faultsOf(action.error)} onType={onType} />
    </Card>
  ));
  if (!useMay('admin')) {
    return (
      <fieldset class="locked" disabled>
        {cards}
      </fieldset>
    );
  }
  const buttons = (
    <>
      {saved && !edit && <span role="status">{say.saved}</span>}
      <button type="submit" class="primary" disabled={action.busy || !edit}>
        {say.save}
      </button>
    </>
  );
  return (
    <Form action={action} submit={save} buttons={buttons}>
      {cards}
    </Form>
  );
}
