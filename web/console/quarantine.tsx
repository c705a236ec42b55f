import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { EntryReport, LostOrder } from '../../src/features/quarantine/schemas.ts';
import { CAUSES } from '../../src/features/quarantine/words.ts';
import { Act, Ask } from './forms/ask.tsx';
import { useLoad } from './loading.ts';
import { useAdmin } from './session.ts';
import { when } from './time.ts';
import { offerFile } from './ui/download.ts';
import { Notice } from './ui/parts.tsx';

const CHECK_EVERY_MS = 2_000;
const SHOWN_PROBLEMS = 10;

/** Stands above every page while the ledger is in quarantine. */
export function QuarantineBanner(): VNode | null {
  const { value: state, reload } = useLoad((admin) => admin.quarantine(), CHECK_EVERY_MS);
  if (!state?.active) return null;
  return (
    <section class="quarantine" aria-label="Quarantine">
      <Notice tone="bad">
        <strong>In quarantine since {when(state.since)}.</strong> {CAUSES[state.reason]} Nothing is sold, expired, drawn
        or sent until you lift it. Enter what is missing first, or its units will be sold again.
      </Notice>
      <Steps onLifted={reload} />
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
        <Act label="Download lost orders" run={() => withLostOrders(download)} />
        <Ask label="Enter lost orders" title="Enter the lost orders?" confirm="Enter" run={() => withLostOrders(enter)}>
          Each order that Redis still knew goes back into the ledger, with its payment. The shop may know of more.
        </Ask>
        <Ask
          label="Lift quarantine"
          title="Lift the quarantine?"
          confirm="Lift"
          tone="danger"
          run={() => admin.liftQuarantine().then(onLifted)}
        >
          The units of orders that are still missing go on sale again, overdue orders expire, and webhooks are sent. If
          this is a copy for testing, remove its webhooks first.
        </Ask>
      </div>
      {outcome === 'none known' ? (
        <Notice tone="warn">Spillway knows of no lost order. Compare the ledger with the shop's own records.</Notice>
      ) : (
        outcome && <Entered {...outcome} />
      )}
    </>
  );
}

function Entered({ entered, refused, refundsToRepeat }: EntryReport): VNode {
  const problems = [
    ...refused,
    ...refundsToRepeat.map((id) => ({ id, detail: 'Entered without its refund. Record the refund again.' })),
  ];
  return (
    <Notice tone={problems.length > 0 ? 'warn' : 'good'}>
      Orders entered: {entered}. Refused: {refused.length}.
      {problems.slice(0, SHOWN_PROBLEMS).map(({ id, detail }) => (
        <p key={id}>
          <span class="id">{id}</span> {detail}
        </p>
      ))}
      {problems.length > SHOWN_PROBLEMS && <p>{problems.length - SHOWN_PROBLEMS} more need your attention.</p>}
    </Notice>
  );
}
