import type { VNode } from 'preact';
import { awaitsDraw, drawCalledOff } from '../rules.ts';
import { useScene } from '../scene.ts';
import { DrawCheck } from './draw-check.tsx';

const fileOf = (value: object): string => `data:application/json,${encodeURIComponent(JSON.stringify(value, null, 2))}`;

/**
 * A draw's receipt, head and proof, whatever has become of the place. The proof is for everyone. A shop's page can have
 * a button for each item, so one with a `sku` offers the check only to those who entered for that item.
 */
export function Papers({ sku }: { sku?: string }): VNode | null {
  const { sale, feed, buyer, visit, say } = useScene();
  const receipt = visit && buyer.receipt;
  const head = feed.state.keptHead?.head;
  const drawn = sale.draw?.stage === 'drawn';
  if (!receipt && !head && !drawn) return null;
  const concerned = sku === undefined || receipt?.skus.includes(sku);
  const awaitsHead = sale.draw?.beacon && awaitsDraw(sale) && !drawCalledOff(sale) && !head && !receipt?.removed;
  return (
    <>
      {concerned && drawn && <DrawCheck key={visit?.login.key} />}
      {concerned && awaitsHead && <p class="advice witness">{say.check.stay}</p>}
      <p class="papers">
        {receipt && (
          <a download={`${sale.id}-receipt.json`} href={fileOf(receipt)}>
            {say.receipt}
          </a>
        )}
        {head && (
          <a download={`${sale.id}-head.json`} href={fileOf(head)}>
            {say.head}
          </a>
        )}
        {drawn && (
          <a download={`${sale.id}-proof.jsonl`} href={`${feed.url}/seckill/sales/${sale.id}/draw`}>
            {say.proof}
          </a>
        )}
      </p>
    </>
  );
}
