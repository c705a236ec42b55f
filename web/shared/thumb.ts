// A hurried buyer taps one spot again and again, without looking. Such a run of taps may press only the control on
// which it began, and only for one purpose, whatever comes to be under the finger meanwhile.
import { Store } from './store.ts';

/** A longer pause ends the run. It is shorter than anyone needs to read a new button and decide. */
const RUN_GAP_MS = 800;
const CONTROL = ':is(button, a)[part~="button"]';

export interface Control<Identity> {
  identity: Identity;
  /** On the page, so that scrolling to another control starts a new run. */
  box: { left: number; top: number; right: number; bottom: number };
  /** Undefined for a control that waits to be enabled, such as Buy during the countdown. */
  meaning: string | undefined;
}

export interface Tap<Identity> {
  at: number;
  x: number;
  y: number;
  control: Control<Identity> | undefined;
}

export type Run<Identity> = Control<Identity> & { lastAt: number };

/** The run after this tap, and whether the tap may press what it hit. */
export function follow<Identity>(
  run: Run<Identity> | undefined,
  { at, x, y, control }: Tap<Identity>,
): { run: Run<Identity> | undefined; presses: boolean } {
  const onSpot = run && x >= run.box.left && x <= run.box.right && y >= run.box.top && y <= run.box.bottom;
  if (!onSpot || at - run.lastAt > RUN_GAP_MS) return { run: control && { ...control, lastAt: at }, presses: true };
  const same = control?.identity === run.identity;
  const meaning = run.meaning ?? (same ? control?.meaning : undefined);
  return { run: { ...run, meaning, lastAt: at }, presses: same && control?.meaning === meaning };
}

function controlOf(event: Event): Control<HTMLElement> | undefined {
  const element = event.composedPath().find((node) => node instanceof HTMLElement && node.matches(CONTROL));
  if (!(element instanceof HTMLElement)) return undefined;
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const box = { left: left + scrollX, top: top + scrollY, right: right + scrollX, bottom: bottom + scrollY };
  const disabled = element.getAttribute('aria-disabled') === 'true';
  const name = element.getAttribute('aria-label') ?? element.textContent;
  return { identity: element, box, meaning: element.dataset.means ?? (disabled ? undefined : name) };
}

/** Applies `follow` to every button of ours on the page. `tapping` is the control of the run under way. */
export class Thumb extends Store<{ tapping?: HTMLElement | undefined }> {
  #run: Run<HTMLElement> | undefined;
  #touched: Control<HTMLElement> | undefined;
  #resting: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    super({});
    addEventListener('pointerdown', (event) => this.#touch(event), true);
    addEventListener('click', (event) => this.#judge(event), true);
  }

  #touch(event: Event): void {
    this.#touched = controlOf(event);
  }

  #judge(event: MouseEvent): void {
    // A key presses the control that has the focus, wherever that has moved.
    if (event.detail === 0) return;
    const control = controlOf(event);
    const { run, presses } = follow(this.#run, { at: event.timeStamp, x: event.pageX, y: event.pageY, control });
    const touched = this.#touched;
    const changedWhileDown =
      touched?.meaning !== undefined && touched.identity === control?.identity && touched.meaning !== control.meaning;
    if (control && (!presses || changedWhileDown)) {
      event.preventDefault();
      event.stopPropagation();
    }
    this.#run = run;
    this.set({ tapping: run?.identity });
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => this.set({ tapping: undefined }), RUN_GAP_MS);
  }
}
