import type { VNode } from 'preact';
import type { RoomView } from '../room.ts';
import { Timer } from './time.tsx';

/** The waiting room. It is the same size at every stage. */
export function RoomPanel({ view: { tone, title, hint, countdown, figures } }: { view: RoomView }): VNode {
  return (
    <section class={`room ${tone}`} part="room">
      <h2>{title}</h2>
      {countdown && <Timer {...countdown} />}
      {figures.length > 0 && (
        <dl>
          {figures.map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      )}
      <p class="advice">{hint}</p>
    </section>
  );
}
