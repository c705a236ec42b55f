import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EntryReport, LostOrder } from '../../src/features/quarantine/schemas.ts';
import { Act, Ask } from './forms/ask.tsx';
import { useLoad } from './loading.ts';
import { useAdmin, useAllSales } from './session.ts';
import { when } from './time.ts';
import { offerFile } from './ui/download.ts';
import { Notice } from './ui/parts.tsx';
import { say } from './words/quarantine.ts';

const CHECK_EVERY_MS = 2_000;
const SHOWN_PROBLEMS = 10;

/** Stands above every page while the ledger is in quarantine. */
export function QuarantineBanner(): VNode | null {
  const { value: state, reload } = useLoad((admin) => admin.quarantine(), CHECK_EVERY_MS);
  const allSales = useAllSales();
  if (!state?.active) return null;
  return (
    <section class="quarantine" aria-label={say.title}>
      <Notice tone="bad">
        <strong>{say.since(when(state.since))}</strong> {say.causes[state.reason]} {say.about}
      </Notice>
      {allSales && <Steps onLifted={reload} />}
    </section>
  );
}

function Steps({ onLifted }: { onLifted(): void }): VNode {
  const admin = useAdmin();
  const [outcome, setOutcome] = useState<EntryReport | 'none known'>();
  const withLostOrders = async (use: (orders: LostOrder[]) => unknown): Promise<void> => {
    const orders: LostOrder[] = [];
    for await (const order of admin.lostOrders()) orders.push(order);
    if (orders.length === 0) setOutcome('none known');
    else await use(orders);
  };
  const download = (orders: LostOrder[]): void =>
    offerFile('lost-orders.jsonl', new Blob(orders.map((order) => `${JSON.stringify(order)}\n`)));
  const enter = async (orders: LostOrder[]): Promise<void> => setOutcome(await admin.enterOrders(orders));
  return (
    <>
      <div class="buttons">
        <Act label={say.download} needs="read" run={() => withLostOrders(download)} />
        <Ask {...say.enter} run={() => withLostOrders(enter)}>
          {say.enterAbout}
        </Ask>
        <Ask {...say.lift} tone="danger" run={() => admin.liftQuarantine().then(onLifted)}>
          {say.liftAbout}
        </Ask>
      </div>
      {outcome === 'none known' ? <Notice tone="warn">{say.noneKnown}</Notice> : outcome && <Entered {...outcome} />}
    </>
  );
}

function Entered({ entered, refused, refundsToRepeat }: EntryReport): VNode {
  const problems = [...refused, ...refundsToRepeat.map((id) => ({ id, detail: say.refundAgain }))];
  return (
    <Notice tone={problems.length > 0 ? 'warn' : 'good'}>
      {say.entered(entered, refused.length)}
      {problems.slice(0, SHOWN_PROBLEMS).map(({ id, detail }) => (
        <p key={id}>
          <span class="id">{id}</span> {detail}
        </p>
      ))}
      {problems.length > SHOWN_PROBLEMS && <p>{say.more(problems.length - SHOWN_PROBLEMS)}</p>}
    </Notice>
  );
}
