import type { VNode } from 'preact';
import type { AdminSale } from '../../../src/api/sales.ts';
import { Ask, useAsk } from '../forms/ask.tsx';
import type { Field } from '../forms/fields.ts';
import { count, money } from '../money.ts';
import { useAdmin } from '../session.ts';
import { Notice } from '../ui/parts.tsx';
import { say } from '../words/books.ts';
import { common } from '../words/common.ts';

const NAMED_SKUS = 10;

const FIELDS: readonly Field[] = [
  { path: 'reason', ...say.reason },
  { path: 'skus', kind: 'ids', optional: true, ...say.skus },
];

const listed = (skus: readonly string[]): string =>
  skus.slice(0, NAMED_SKUS).join(common.comma) + (skus.length > NAMED_SKUS ? ` … (${count(skus.length)})` : '');

/** Asks twice. The second question shows what a dry run has found. */
export function CancelSale({ sale, done }: { sale: AdminSale; done(): void }): VNode {
  const admin = useAdmin();
  const ask = useAsk();
  const preview = async ({ reason, skus }: { reason: string; skus: string[] }): Promise<void> => {
    const input = { reason, skus: skus.length > 0 ? skus : undefined };
    const found = await admin.cancelSale(sale.id, { ...input, dryRun: true });
    ask({
      title: input.skus ? say.someItems(listed(skus)) : say.wholeSale(sale.title),
      confirm: say.forGood,
      tone: 'danger',
      run: () => admin.cancelSale(sale.id, input).finally(done),
      children: (
        <>
          <p>{say.effect(count(found.cancelled), count(found.refundDue), money(found.amountDue, found.currency))}</p>
          {found.withOtherItems > 0 && <Notice tone="warn">{say.otherItems(count(found.withOtherItems))}</Notice>}
          <p>{say.final}</p>
        </>
      ),
    });
  };
  return <Ask {...say.cancel} tone="danger" fields={FIELDS} run={preview} />;
}

export function CancelledItems({ sale: { items } }: { sale: AdminSale }): VNode | null {
  const cancelled = items.filter((item) => item.cancelled);
  if (cancelled.length === 0) return null;
  return (
    <Notice tone="warn">
      {cancelled.length === items.length ? say.allCancelled : say.cancelled(listed(cancelled.map(({ sku }) => sku)))}{' '}
      {cancelled.some(({ unpaid, paid }) => unpaid + paid > 0) && say.unfinished}
    </Notice>
  );
}
