import type { VNode } from 'preact';
import type { Place } from '../../../src/client/index.ts';
import { isWaiting } from '../rules.ts';
import { useScene } from '../scene.ts';
import { placeStage, titleOf } from '../sentences.ts';
import { Card, Confirm, Remark } from './controls.tsx';

export function PlaceCard({ place }: { place: Place }): VNode | null {
  const scene = useScene();
  const { sale, feed, say, locale, visit, buyer } = scene;
  const stage = placeStage(scene, place);
  const ordered = buyer.orders.some(({ id }) => id === place.id);
  const waiting = isWaiting(place) && !ordered;

  const papers = place.receipt && stage !== 'LEFT' && (
    <p class="papers">
      <a
        download={`${sale.id}-receipt.json`}
        href={`data:application/json,${encodeURIComponent(JSON.stringify(place.receipt, null, 2))}`}
      >
        {say.receipt}
      </a>
      {sale.draw?.stage === 'drawn' && (
        <a download={`${sale.id}-proof.jsonl`} href={`${feed.url}/seckill/sales/${sale.id}/draw`}>
          {say.proof}
        </a>
      )}
    </p>
  );
  // The order's card tells the rest.
  if (ordered) return papers || null;
  if (stage === 'LEFT' && buyer.spotlight?.id !== place.id) return null;

  const tone = stage === 'WON' || stage === 'SERVED' || stage === 'ENTERED' || stage === 'WAITING' ? 'good' : 'plain';
  return (
    <Card id={place.id} tone={tone} words={say.place[stage]}>
      {waiting && (
        <div class="details">
          <ol class={place.skus.length > 1 ? 'ranks' : 'ranks single'}>
            {place.skus.map((sku) => (
              <li key={sku}>
                <bdi>{titleOf(scene, sku)}</bdi> × {place.quantity}
              </li>
            ))}
          </ol>
          {place.status === 'WAITING' && place.position !== null && (
            <p class="figure">
              <span>{say.position}</span> <strong>{place.position.toLocaleString(locale)}</strong>
            </p>
          )}
        </div>
      )}
      {(papers || waiting) && (
        <footer>
          {papers}
          {waiting && stage !== 'DRAWING' && <Confirm words={say.leave} onYes={() => visit?.leave(place.id)} />}
        </footer>
      )}
      <Remark about={place.id} />
    </Card>
  );
}
