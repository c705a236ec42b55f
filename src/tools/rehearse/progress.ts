// All of this goes to standard error, which leaves standard output to the result.
import { printable } from '../../cli/terminal.ts';
import { whole } from './format.ts';
import type { Tally } from './tally.ts';

const TICK_MS = 250;
const LINE_EVERY_SECONDS = 5;
const BAR = 20;
const CLEAR_LINE = '\r\u001b[K';

export function note(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

/** A bar on a terminal, and otherwise a line every few seconds. Returns the way to stop. */
export function showProgress(tally: Tally, buyers: number): () => void {
  const { stderr } = process;
  const state = (): string =>
    `${whole(tally.left)}/${whole(buyers)} buyers, ${whole(tally.arrived - tally.left)} waiting, ` +
    `${whole(tally.told.size)} orders, ${whole(tally.seconds)} s`;
  let nextLineAt = 0;
  const tick = (): void => {
    tally.sample();
    if (stderr.isTTY) {
      const bar = '█'.repeat(Math.floor((BAR * tally.left) / buyers)).padEnd(BAR, '░');
      // A line that wrapped could not be drawn over.
      stderr.write(CLEAR_LINE + `${bar} ${state()}`.slice(0, (stderr.columns || 80) - 1));
    } else if (tally.seconds >= nextLineAt) {
      nextLineAt = tally.seconds + LINE_EVERY_SECONDS;
      note(state());
    }
  };
  tick();
  let timer: NodeJS.Timeout | undefined = setInterval(tick, TICK_MS);
  return () => {
    if (timer === undefined) return;
    clearInterval(timer);
    timer = undefined;
    nextLineAt = 0;
    tick();
    if (stderr.isTTY) stderr.write('\n');
  };
}
