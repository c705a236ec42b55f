import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AdminClient } from '../../../src/client/admin.ts';
import type { AdminRoom } from '../../../src/features/room/schemas.ts';
import { type Field, faultsOf, type Texts, valueOfDraft } from '../forms/fields.ts';
import { Form, Inputs } from '../forms/inputs.tsx';
import { useAction, useLoad } from '../loading.ts';
import { count } from '../money.ts';
import { hasCode, useAdmin, useMay } from '../session.ts';
import { when } from '../time.ts';
import { Card, Notice, Show } from '../ui/parts.tsx';
import { say } from '../words/room.ts';
import { definitionOf } from './draft.ts';

const EVERY_MS = 1_000;
/** A scheduler takes two steps a second. */
const STALLED_MS = 5_000;
const MAX_TRIES = 3;

const PACE: readonly Field[] = [{ path: 'room.admitPerMinute', label: say.pace, kind: 'whole' }];

export function Room({ saleId }: { saleId: string }): VNode {
  const loaded = useLoad((admin) => admin.room(saleId), EVERY_MS);
  const mayEdit = useMay('admin');
  return (
    <Card title={say.title}>
      <Show of={loaded}>
        {(room) => (
          <>
            <Figures room={room} />
            {mayEdit && room.state !== 'ENDED' && <PaceForm room={room} done={loaded.reload} />}
          </>
        )}
      </Show>
    </Card>
  );
}

function Figures({ room }: { room: AdminRoom }): VNode {
  const { state, serverTime, opensAt, waiting, movedAt } = room;
  const figures = { waiting, admitted: room.admitted, lastMinute: room.admittedLastMinute };
  // The first step follows the first entry, which can come long after the start.
  const [firstSeen, setFirstSeen] = useState<string>();
  const due = state === 'OPEN' && waiting > 0;
  if (due !== (firstSeen !== undefined)) setFirstSeen(due ? serverTime : undefined);
  const stalled = due && Date.parse(serverTime) - Date.parse(movedAt ?? firstSeen ?? serverTime) > STALLED_MS;
  const stage = opensAt > serverTime ? say.opensAt(when(opensAt)) : say.early;
  return (
    <>
      {stalled && <Notice tone="bad">{say.stalled}</Notice>}
      <dl class="room">
        {(['waiting', 'admitted', 'lastMinute'] as const).map((name) => (
          <div key={name}>
            <dt>{say[name]}</dt>
            <dd class="big">{count(figures[name])}</dd>
          </div>
        ))}
      </dl>
      <p class="about">
        {state === 'SCHEDULED' ? stage : say.about} {state !== 'ENDED' && say.paceIs(count(room.admitPerMinute))}
      </p>
    </>
  );
}

function PaceForm({ room: { saleId, admitPerMinute }, done }: { room: AdminRoom; done(): void }): VNode {
  const admin = useAdmin();
  const action = useAction(say.setPace);
  const [typed, setTyped] = useState<Texts>({});
  const draft = { stored: { room: { admitPerMinute } }, typed };
  const submit = async (): Promise<void> => {
    // An untouched field may show an older pace than the one that was just set.
    if (Object.keys(typed).length === 0) return;
    await setPace(admin, saleId, valueOfDraft<typeof draft.stored>(PACE, draft).room.admitPerMinute);
    setTyped((now) => (now === typed ? {} : now));
    done();
  };
  const button = (
    <button type="submit" class="primary" disabled={action.busy}>
      {say.setPace}
    </button>
  );
  return (
    <div class="pace">
      <Form action={action} submit={submit} buttons={button}>
        <Inputs fields={PACE} draft={draft} faults={faultsOf(action.error)} onType={setTyped} />
      </Form>
    </div>
  );
}

/** Changes nothing else. If a colleague saves the sale at the same moment, it starts again from that edit. */
async function setPace(admin: AdminClient, saleId: string, admitPerMinute: number): Promise<void> {
  for (let tries = 1; ; tries++) {
    const sale = await admin.sale(saleId);
    if (sale.room === undefined) throw new Error(say.removed);
    const definition = definitionOf({ ...sale, room: { ...sale.room, admitPerMinute } });
    try {
      return void (await admin.putSale(saleId, definition, { ifMatch: sale.revision }));
    } catch (error) {
      if (!hasCode(error, 'precondition_failed') || tries === MAX_TRIES) throw error;
    }
  }
}
