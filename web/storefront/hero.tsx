import type { VNode } from 'preact';
import { formatTime, splitSeconds } from '../shared/format.ts';
import { RoomPanel } from '../shared/parts/room-panel.tsx';
import { twoDigits, useSecondsUntil } from '../shared/parts/time.tsx';
import { roomView } from '../shared/room.ts';
import { drawCalledOff } from '../shared/rules.ts';
import { useScene } from '../shared/scene.ts';
import { headline, milestone } from '../shared/sentences.ts';

export function Hero(): VNode {
  const scene = useScene();
  const { sale, phase, feed, buyer, say, locale } = scene;
  const stage = headline(scene);
  // Beside the time left to pay, a second countdown would mislead.
  const paying = buyer.orders.some(({ status }) => status === 'UNPAID');
  const next = paying ? undefined : milestone(scene);
  const room = roomView(scene);
  const when = (time: string): string => formatTime(time, locale, feed.now());
  const terms = [
    sale.restricted && say.membersOnly,
    sale.presaleStartsAt && say.opensToAll(when(sale.startsAt)),
    sale.draw && say.fairDraw,
    sale.lineClosesAt && say.lineCloses(when(sale.lineClosesAt)),
    say.limit(sale.limitPerBuyer.toLocaleString(locale)),
    sale.requirePayment && say.payWithin(formatSpan(sale.paymentWindowSeconds, locale)),
  ];
  return (
    <div class="hero">
      <div class="intro">
        <p class={`stage ${stage}`}>{say.phase[stage]}</p>
        <h1 dir="auto">{sale.title}</h1>
        {sale.description && (
          <p class="prose" dir="auto">
            {sale.description}
          </p>
        )}
        <ul class="terms">{terms.map((term) => term && <li key={term}>{term}</li>)}</ul>
      </div>
      {room ? (
        <RoomPanel view={room} />
      ) : (
        <div class={sale.room ? 'clock for-room' : 'clock'}>
          {next && <Countdown {...next} />}
          {next && <time dateTime={next.time}>{when(next.time)}</time>}
          {paying && milestone(scene) && <p>{say.payHint}</p>}
          {phase === 'paused' && <p>{say.pausedHint}</p>}
          {phase === 'review' && <p>{say.reviewHint}</p>}
          {phase === 'drawing' && <p>{say.drawingHint}</p>}
          {phase === 'ended' && <p>{drawCalledOff(sale) ? say.calledOffHint : say.endedHint(when(sale.endsAt))}</p>}
        </div>
      )}
    </div>
  );
}

function Countdown({ label, time }: { label: string; time: string }): VNode {
  const { say } = useScene();
  const counts = splitSeconds(useSecondsUntil(time));
  // Three units fit the narrowest phone. While days remain, the seconds are left out.
  const first = counts[0] > 0 ? 0 : 1;
  return (
    <div role="timer">
      <p>{label} </p>
      <p class="digits">
        {counts.map(
          (count, index) =>
            index >= first &&
            index < first + 3 && (
              <span key={say.units[index]}>
                <b>{twoDigits(count)}</b> {say.units[index]}{' '}
              </span>
            ),
        )}
      </p>
    </div>
  );
}

/** In the largest unit that measures it exactly. */
function formatSpan(seconds: number, locale: string): string {
  const units = Object.entries({ day: 86_400, hour: 3_600, minute: 60 });
  const [unit, size] = units.find(([, each]) => seconds % each === 0) ?? ['second', 1];
  return (seconds / size).toLocaleString(locale, { style: 'unit', unit, unitDisplay: 'long' });
}
