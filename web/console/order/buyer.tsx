// Exporting and erasing the buyer that a search has found.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ErasureReport } from '../../../src/features/buyers/schemas.ts';
import { Act, Ask } from '../forms/ask.tsx';
import { useAdmin, useAllSales } from '../session.ts';
import { offerFile } from '../ui/download.ts';
import { Card, Notice } from '../ui/parts.tsx';
import { say } from '../words/buyer.ts';

export function BuyerCard({ id, onErased }: { id: string; onErased(report: ErasureReport): void }): VNode | null {
  const admin = useAdmin();
  const [complete, setComplete] = useState(true);
  if (!useAllSales()) return null;
  const download = async (): Promise<void> => {
    const found = await admin.exportBuyer(id);
    setComplete(found.complete);
    offerFile('buyer.json', new Blob([JSON.stringify(found, null, 2)], { type: 'application/json' }));
  };
  const actions = (
    <>
      <Act label={say.download} needs="read" run={download} />
      <Ask {...say.erase} title={say.eraseTitle(id)} tone="danger" run={() => admin.eraseBuyer(id).then(onErased)}>
        <p>{say.eraseAbout}</p>
      </Ask>
    </>
  );
  return (
    <Card title={say.title(id)} actions={actions}>
      <p>{say.about}</p>
      {!complete && <Notice tone="warn">{say.incomplete}</Notice>}
    </Card>
  );
}

export function Erased({ report: { pseudonym, sales, filesCleared, copies } }: { report: ErasureReport }): VNode {
  return (
    <>
      <Notice tone="plain">{say.erased(pseudonym, sales.length)}</Notice>
      {!filesCleared && <Notice tone="warn">{say.filesWait}</Notice>}
      {copies.length > 0 && <Notice tone="warn">{say.copies(copies.join(', '))}</Notice>}
    </>
  );
}
