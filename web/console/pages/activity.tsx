import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { actorMeant } from '../../../src/features/activity/actors.ts';
import type { Activity as Entry, LoggedChange } from '../../../src/features/activity/schemas.ts';
import type { Field, Texts } from '../forms/fields.ts';
import { Inputs } from '../forms/inputs.tsx';
import { trimPasted } from '../forms/lists.ts';
import { useList } from '../loading.ts';
import { when } from '../time.ts';
import { Page } from '../ui/parts.tsx';
import { List } from '../ui/table.tsx';
import { say } from '../words/activity.ts';
import { actorName, common } from '../words/common.ts';

const EVERY_MS = 5_000;
/** An entry with more changes than this is folded. */
const OPEN_CHANGES = 4;

const FILTERS: readonly Field[] = [
  { path: 'saleId', label: say.saleId, optional: true },
  { path: 'key', ...say.key, optional: true },
];

export function Activity(): VNode {
  const [typed, setTyped] = useState<Texts>({});
  const [saleId, key] = [typed.saleId, typed.key].map((text) => trimPasted(text ?? '').toLowerCase() || undefined);
  const actor = actorMeant(key);
  return (
    <Page title={say.title} about={say.about}>
      <div class="card">
        <Inputs fields={FILTERS} draft={{ stored: {}, typed }} onType={setTyped} />
        <Entries key={`${saleId} ${actor}`} saleId={saleId} actor={actor} />
      </div>
    </Page>
  );
}

function Entries({ saleId, actor }: { saleId: string | undefined; actor: string | undefined }): VNode {
  const entries = useList((admin) => admin.activity({ saleId, actor }), EVERY_MS);
  return (
    <List
      of={entries}
      keyOf={(entry) => entry.id}
      empty={say.empty}
      columns={[
        [say.what, actionOf, 'long'],
        [say.when, (entry) => common.doneBy(when(entry.at), actorName(entry.actor)), 'long'],
        [common.sale, (entry) => entry.saleId && <a href={`#/sales/${entry.saleId}`}>{entry.saleId}</a>],
        [say.changes, changesOf, 'long'],
      ]}
    />
  );
}

function actionOf({ action, target, confirmed }: Entry): VNode {
  return (
    <>
      <strong>{say.actions[action as keyof typeof say.actions] ?? action}</strong>
      {target && <small>{action.startsWith('order.') ? <a href={`#/orders/${target}`}>{target}</a> : target}</small>}
      {!confirmed && <small>{say.unconfirmed}</small>}
    </>
  );
}

function changesOf({ changes, omitted }: Entry): VNode {
  const lines = (
    <>
      {changes.map(changeLine).map((line) => (
        <small key={line}>{line}</small>
      ))}
      {omitted > 0 && <small>{say.omitted(omitted)}</small>}
    </>
  );
  if (changes.length <= OPEN_CHANGES) return lines;
  return (
    <details>
      <summary>{say.changeCount(changes.length + omitted)}</summary>
      {lines}
    </details>
  );
}

function changeLine({ field, from, to, count }: LoggedChange): string {
  const values = [from, to].filter((value) => value !== undefined).map((value) => JSON.stringify(value));
  const removed = from !== undefined && to === undefined;
  const notes = [removed && say.removed, count !== undefined && say.inAll(count)].filter(Boolean);
  return [`${field}:`, values.join(' → '), ...notes].join(' ');
}
