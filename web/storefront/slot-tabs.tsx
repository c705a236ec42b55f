import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { formatSlotTime } from '../shared/format.ts';
import { useTimeLeft } from '../shared/parts/time.tsx';
import { useScene } from '../shared/scene.ts';
import { phaseOfSlot, type Slot } from '../shared/slots.ts';

export const PANEL_ID = 'slot-items';

interface TabsProps {
  slots: readonly Slot[];
  shown: Slot;
  onShow(slot: Slot): void;
}

/** Only the buyer changes the tab. If the clock did, other items would come under the finger. */
export function SlotTabs({ slots, shown, onShow }: TabsProps): VNode {
  const { say } = useScene();
  const list = useRef<HTMLDivElement>(null);
  const index = slots.indexOf(shown);
  const tabAt = (at: number): HTMLElement => list.current?.children[at] as HTMLElement;
  // The edge of the tab before it stays in sight, as a sign that the list scrolls.
  useLayoutEffect(() => list.current?.scrollTo({ left: tabAt(index).offsetLeft - tabAt(index).offsetWidth / 4 }), []);
  const onKeyDown = (event: KeyboardEvent): void => {
    const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: slots.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const at = (to + slots.length) % slots.length;
    onShow(slots[at] as Slot);
    tabAt(at).focus();
  };
  return (
    <div class="slots" role="tablist" aria-label={say.slot.tabs} ref={list} onKeyDown={onKeyDown}>
      {slots.map((slot) => (
        <Tab key={slot.id} slot={slot} selected={slot === shown} onPress={() => onShow(slot)} />
      ))}
    </div>
  );
}

function Tab({ slot, selected, onPress }: { slot: Slot; selected: boolean; onPress(): void }): VNode {
  const scene = useScene();
  const { say, locale } = scene;
  const phase = phaseOfSlot(scene, slot);
  const until = phase === 'open' ? slot.endsAt : phase === 'scheduled' ? slot.startsAt : undefined;
  const left = useTimeLeft(until);
  const [day, hour] = useMemo(() => formatSlotTime(slot.startsAt, locale), [slot.startsAt, locale]);
  return (
    <button
      type="button"
      role="tab"
      class={`slot ${phase}`}
      aria-selected={selected}
      aria-controls={PANEL_ID}
      tabIndex={selected ? 0 : -1}
      onClick={onPress}
    >
      <b dir="auto">{slot.title ?? hour}</b> <span>{slot.title ? `${day} ${hour}` : day}</span>{' '}
      <span class="state">{say.phase[phase]}</span>
      {/* A screen reader would read the tab again at each second. */}
      <span aria-hidden="true">{until && `${phase === 'open' ? say.until.end : say.until.start} ${left}`}</span>
    </button>
  );
}
