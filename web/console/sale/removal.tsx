// Removing places. Whichever way the buyers were chosen, one question asks for the reason.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Entrant, RemovalInput, RemovalReport } from '../../../src/features/entrants/schemas.ts';
import { guarded } from '../../../src/formats/table/cells.ts';
import { TABLE_LIMITS } from '../../../src/formats/table/faults.ts';
import { BUYER_HEADINGS, readIdList } from '../../../src/formats/table/id-list.ts';
import { Ask, useAsk } from '../forms/ask.tsx';
import { type Field, FormError } from '../forms/fields.ts';
import { FileField, type LoadFile } from '../forms/file-field.tsx';
import { useAction } from '../loading.ts';
import { count } from '../money.ts';
import { useAdmin } from '../session.ts';
import { offerFile } from '../ui/download.ts';
import { Card, Notice } from '../ui/parts.tsx';
import { common } from '../words/common.ts';
import { say } from '../words/entrants.ts';

const IDS_SHOWN = 20;
const REASON: Field = { path: 'reason', ...say.reason };
const BUYERS: Field = { path: 'buyerIds', kind: 'ids', ...say.buyerIds };

export const isInLine = ({ status }: Entrant): boolean => ['ENTERED', 'WAITING', 'WON'].includes(status);

export interface Remover {
  last: RemovalReport | undefined;
  remove(input: RemovalInput): Promise<void>;
  askFor(buyerIds: string[]): void;
  askForNetwork(network: string): Promise<void>;
}

const someOf = (ids: readonly string[]): string =>
  ids
    .slice(0, IDS_SHOWN)
    .map((id) => (/[\s,]/.test(id) ? `"${id}"` : id))
    .join(common.comma) + (ids.length > IDS_SHOWN ? '…' : '');

export function useRemover(saleId: string, done: () => void): Remover {
  const admin = useAdmin();
  const ask = useAsk();
  const [last, setLast] = useState<RemovalReport>();
  const remove = async (input: RemovalInput): Promise<void> => {
    if (input.buyerIds.length === 0) throw new FormError({ buyerIds: say.nothingTyped });
    // A long list goes in several calls, so even a failure may have removed some.
    setLast(await admin.removePlaces(saleId, input).finally(done));
    scrollTo(0, 0);
  };
  const askFor = (buyerIds: string[]): void =>
    ask({
      title: say.removeTitle(count(buyerIds.length)),
      confirm: say.removeThem,
      tone: 'danger',
      fields: [REASON],
      children: (
        <>
          <p>{someOf(buyerIds)}</p>
          <p>{say.removeAbout}</p>
        </>
      ),
      run: ({ reason }: RemovalInput) => remove({ buyerIds, reason }),
    });
  const askForNetwork = async (network: string): Promise<void> => {
    const buyerIds: string[] = [];
    for await (const place of admin.places(saleId, { network })) if (isInLine(place)) buyerIds.push(place.buyerId);
    if (buyerIds.length === 0) throw new Error(say.nobody);
    askFor(buyerIds);
  };
  return { last, remove, askFor, askForNetwork };
}

export function RemovalCard({ remover }: { remover: Remover }): VNode {
  const action = useAction(say.removal);
  const load: LoadFile = async (_name, bytes, options) =>
    remover.askFor(await readIdList(bytes, { headings: BUYER_HEADINGS, maxIds: TABLE_LIMITS.rows }, options));
  const typing = (
    <Ask
      label={say.typeIds}
      title={say.removal}
      confirm={say.removeThem}
      tone="danger"
      fields={[BUYERS, REASON]}
      run={remover.remove}
    >
      {say.removeAbout}
    </Ask>
  );
  return (
    <Card title={say.removal} actions={typing}>
      <FileField {...say.file} action={action} load={load} />
    </Card>
  );
}

export function RemovalNotice({ saleId, report }: { saleId: string; report: RemovalReport }): VNode {
  const { removed, alreadyRemoved, unmatched, notWaiting } = report;
  const missed = unmatched.length + notWaiting.length;
  const download = (): void => {
    const rows = Object.entries({ unmatched, notWaiting }).flatMap(([why, ids]) =>
      ids.map((id) => `"${guarded(id, 'untyped').replaceAll('"', '""')}",${why}\r\n`),
    );
    offerFile(`${saleId}-not-removed.csv`, new Blob(['\ufeffbuyerId,why\r\n', ...rows], { type: 'text/csv' }));
  };
  return (
    <Notice tone={missed > 0 ? 'warn' : 'good'}>
      <p>
        {say.removed(count(removed))} {alreadyRemoved > 0 && say.alreadyRemoved(count(alreadyRemoved))}
      </p>
      {unmatched.length > 0 && <p>{say.unmatched(count(unmatched.length), someOf(unmatched))}</p>}
      {notWaiting.length > 0 && <p>{say.notWaiting(count(notWaiting.length), someOf(notWaiting))}</p>}
      {missed > IDS_SHOWN && (
        <button type="button" onClick={download}>
          {say.downloadMissed}
        </button>
      )}
    </Notice>
  );
}
