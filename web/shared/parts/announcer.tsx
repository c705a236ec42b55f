import type { VNode } from 'preact';
import { useScene } from '../scene.ts';
import { headline, noticeText, orderWords, placeStage, titleOf } from '../sentences.ts';
import { useSecondsUntil } from './time.tsx';

const WARNING_SECONDS = 60;

/** The live region: a sentence for each thing worth knowing, read out when it appears. No sentence holds a count. */
export function Announcer({ sku }: { sku?: string }): VNode {
  const scene = useScene();
  const { say, buyer } = scene;
  const mine = (about: string | undefined): boolean => sku === undefined || about === sku;
  const orders = buyer.orders.filter((order) => mine(order.sku));
  const place = buyer.place?.skus.some(mine) && buyer.place.status !== 'SERVED' ? buyer.place : undefined;
  const ours = (about: string | undefined): boolean =>
    mine(about) || about === place?.id || orders.some(({ id }) => id === about);
  const secondsToPay = useSecondsUntil(orders.filter(({ status }) => status === 'UNPAID').at(-1)?.payBy);

  const sentences = [
    say.phase[headline(scene)],
    buyer.barred && say.refusal[buyer.barred],
    buyer.busy && ours(buyer.busy.about) && (buyer.busy.slow ? say.slow : say.working),
    buyer.notice && ours(buyer.notice.about) && noticeText(say, buyer.notice),
    place && say.place[placeStage(scene, place)][0],
    ...orders.map((order) => `${titleOf(scene, order.sku)}: ${orderWords(scene, order)[0]}`),
    secondsToPay > 0 && secondsToPay < WARNING_SECONDS && say.lastMinute,
  ];
  return (
    <div class="unseen" role="status" aria-atomic="false">
      {[...new Set(sentences)].map((text) => text && <p key={text}>{text}</p>)}
    </div>
  );
}
