// What a buyer is told about the waiting room.
import { isShutOut } from './offer.ts';
import { entriesClosed, hasOpenLine, type Item, isWaiting } from './rules.ts';
import type { Scene } from './scene.ts';
import { headline, type Milestone, milestone, type Tone } from './sentences.ts';
import { phaseOfItem } from './slots.ts';
import type { Words } from './words/en.ts';

type Stage = keyof Words['room']['stage'];

export interface RoomView {
  stage: Stage;
  tone: Tone;
  title: string;
  hint: string;
  countdown: Milestone | undefined;
  figures: readonly (readonly [label: string, value: string])[];
  /** The figures that matter most, in one line. */
  summary: string | undefined;
}

/** Undefined if there is no room, or the buyer is done with it. `items` are those that the page or widget shows. */
export function roomView(scene: Scene, items: readonly Item[] = scene.sale.items): RoomView | undefined {
  const stage = stageOf(scene, items);
  if (!stage) return undefined;
  const { locale } = scene;
  const say = scene.say.room;
  const { position, waitSeconds = 0, offline } = scene.buyer.turn ?? {};
  const [title = '', usualHint = ''] = say.stage[stage];
  const tone = stage === 'turn' || stage === 'turnToJoin' ? 'good' : 'plain';
  const view = { stage, tone, title, countdown: countdownOf(scene, stage) } as const;
  if (!position) return { ...view, hint: offline ? say.offline : usualHint, figures: [], summary: undefined };

  const ahead = (position - 1).toLocaleString(locale);
  const wait = scene.phase === 'paused' ? undefined : estimate(scene, waitSeconds);
  const units = items.length === 1 ? items[0]?.available : undefined;
  const live = items.filter((item) => phaseOfItem(scene, item) !== 'ended');
  const figures: [string, string][] = [
    [say.ahead, ahead],
    [say.wait, wait ?? '–'],
  ];
  // Items may share their stock, so the figures of several cannot be added up.
  if (units !== undefined) figures.push([say.unitsLeft, units.toLocaleString(locale)]);
  else if (items.length > 1)
    figures.push([say.itemsLeft, `${live.filter((item) => !item.soldOut).length}/${live.length}`]);
  const scarce = stage === 'waiting' && !scene.sale.draw && units !== undefined && units < position;
  const hint = offline ? say.offline : scarce ? say.scarce : usualHint;
  return { ...view, hint, figures, summary: [say.peopleAhead(ahead), wait].filter(Boolean).join(' · ') };
}

function stageOf(scene: Scene, items: readonly Item[]): Stage | undefined {
  const { sale, phase, reached, visit, buyer } = scene;
  const { turn } = buyer;
  const shelf = headline(scene, items);
  if (!sale.room || shelf === 'ended' || entriesClosed(shelf) || isShutOut(scene)) return undefined;
  if (!visit) return shelf === 'soldOut' && !hasOpenLine(sale) ? undefined : 'signedOut';
  if (turn?.stage === 'admitted') {
    if (buyer.orders.length > 0 || isWaiting(buyer.place) || shelf === 'scheduled' || shelf === 'paused')
      return undefined;
    if (shelf !== 'soldOut') return 'turn';
    return hasOpenLine(sale) ? 'turnToJoin' : 'soldOut';
  }
  if (!turn || turn.stage === 'closed') return reached < Date.parse(sale.room.opensAt) ? 'closed' : 'entering';
  if (turn.stage === 'early' && turn.turnAt) return 'skips';
  if (turn.stage === 'early') return reached < Date.parse(sale.startsAt) ? 'early' : 'shuffling';
  // The room says it first, and a hidden tab reads nothing else. But to the room, a gap between slots looks the same.
  if (shelf === 'soldOut' || (turn.room?.soldOut && !sale.slots && !sale.draw)) {
    if (!hasOpenLine(sale)) return 'soldOut';
    return buyer.joinAtTurn ? 'joining' : 'waitlist';
  }
  return phase === 'paused' ? 'paused' : 'waiting';
}

function countdownOf(scene: Scene, stage: Stage): Milestone | undefined {
  const { sale, reached, say } = scene;
  if (stage === 'skips') return milestone(scene);
  if (!sale.room || !['signedOut', 'closed', 'entering', 'early'].includes(stage)) return undefined;
  if (stage !== 'early' && reached < Date.parse(sale.room.opensAt))
    return { label: say.until.room, time: sale.room.opensAt };
  return reached < Date.parse(sale.startsAt) ? { label: say.until.sale, time: sale.startsAt } : undefined;
}

/** Rounded up, and never to the second: the pace can change, and people ahead walk away. */
function estimate({ say }: Scene, seconds: number): string {
  const minutes = Math.ceil(seconds / 60);
  if (seconds < 60) return say.room.underMinute;
  if (minutes <= 90) return say.room.minutes(minutes <= 15 ? minutes : Math.ceil(minutes / 5) * 5);
  return say.room.hours(Math.ceil(minutes / 30) / 2);
}
