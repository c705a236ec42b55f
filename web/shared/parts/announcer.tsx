import type { VNode } from 'preact';
import { basketRemark } from '../basket.ts';
import { deedMessage, lapseWarning, loginMessage, obstacles } from '../messages.ts';
import { roomView } from '../room.ts';
import { useScene } from '../scene.ts';
import { headline, orderWords, placeStage, shownPlace, titleOf } from '../sentences.ts';
import { useSecondsUntil } from './time.tsx';

const WARNING_SECONDS = 60;

/** The live region: a sentence for each thing worth knowing, read out when it appears. No sentence holds a count. */
export function Announcer({ sku }: { sku?: string | undefined }): VNode {
  const scene = useScene();
  const { say, buyer } = scene;
  const mine = (about: string | undefined): boolean => sku === undefined || about === sku;
  const orders = buyer.orders.filter((order) => order.lines.some((line) => mine(line.sku)));
  const place = buyer.place?.skus.some(mine) ? shownPlace(scene) : undefined;
  const deed = deedMessage(scene);
  const items = scene.sale.items.filter((item) => mine(item.sku));
  const room = roomView(scene, items);
  const ours = (about: string | undefined): boolean =>
    mine(about) || about === place?.id || orders.some(({ id }) => id === about);
  const secondsToPay = useSecondsUntil(orders.filter(({ status }) => status === 'UNPAID').at(-1)?.payBy);

  const sentences = [
    say.phase[headline(scene, items)],
    room?.title,
    room?.hint,
    sku === undefined && basketRemark(scene),
    loginMessage(scene)?.text,
    ...obstacles(scene).map(({ text }) => text),
    buyer.busy && ours(buyer.busy.about) && say.working,
    deed && ours(deed.about) && deed.text,
    place && say.place[placeStage(scene, place)][0],
    ...orders.map(
      (order) => `${order.lines.map((line) => titleOf(scene, line.sku)).join(', ')}: ${orderWords(scene, order)[0]}`,
    ),
    secondsToPay > 0 && lapseWarning(scene),
    secondsToPay > 0 && secondsToPay < WARNING_SECONDS && say.lastMinute,
  ];
  return (
    <div class="unseen" role="status" aria-atomic="false">
      {[...new Set(sentences)].map((text) => text && <p key={text}>{text}</p>)}
    </div>
  );
}
