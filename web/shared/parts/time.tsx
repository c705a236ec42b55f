import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { splitSeconds } from '../format.ts';
import { useScene } from '../scene.ts';

/** Whole seconds until `time` on the server's clock. The caller is drawn again as each one passes. */
export function useSecondsUntil(time: string | undefined): number {
  const { feed } = useScene();
  const [, redraw] = useState({});
  const leftMs = time === undefined ? 0 : Date.parse(time) - feed.now();
  useEffect(() => {
    if (leftMs <= 0) return;
    const timer = setTimeout(() => redraw({}), (Date.parse(time as string) - feed.now()) % 1_000);
    return () => clearTimeout(timer);
  });
  return Math.max(0, Math.ceil(leftMs / 1_000));
}

export const twoDigits = (count: number): string => String(count).padStart(2, '0');

/** The time left, such as 14:59. */
export function useTimeLeft(time: string | undefined): string {
  const { say } = useScene();
  const [days, hours, ...rest] = splitSeconds(useSecondsUntil(time));
  const clock = (days + hours > 0 ? [hours, ...rest] : rest).map(twoDigits).join(':');
  return days > 0 ? `${say.days(days)} ${clock}` : clock;
}

/** A screen reader does not announce a timer's changes. */
export function Timer({ label, time }: { label: string; time: string }): VNode {
  const left = useTimeLeft(time);
  return (
    <p class="figure" role="timer">
      <span>{label}</span> <strong>{left}</strong>
    </p>
  );
}
