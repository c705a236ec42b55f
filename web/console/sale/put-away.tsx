import type { VNode } from 'preact';
import type { AdminSale } from '../../../src/api/sales.ts';
import { Ask } from '../forms/ask.tsx';
import { leaveSaved } from '../route.ts';
import { useAdmin } from '../session.ts';
import { say } from '../words/sales.ts';

/** The buttons that archive and delete a sale. */
export function PutAway({ sale, done }: { sale: AdminSale; done(): void }): VNode {
  const admin = useAdmin();
  const { id, title, state, waiting, items } = sale;
  // Orders that have lapsed do not show in these figures, so the engine may still refuse.
  const unused = waiting === 0 && items.every((item) => item.unpaid + item.paid + item.writtenOff === 0);
  return (
    <>
      {state === 'ENDED' && (
        <Ask
          {...say.archive}
          title={say.archiveTitle(title)}
          tone="danger"
          run={() => admin.archiveSale(id).then(done)}
        >
          <p>{say.archiveAbout}</p>
        </Ask>
      )}
      {unused && (
        <Ask
          {...say.remove}
          title={say.removeTitle(title)}
          tone="danger"
          run={() => admin.deleteSale(id).then(() => leaveSaved('#/sales'))}
        >
          <p>{say.removeAbout}</p>
        </Ask>
      )}
    </>
  );
}
