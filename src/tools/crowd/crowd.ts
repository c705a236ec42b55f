import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { pause } from '../../platform/loop.ts';
import { type CrowdOptions, DEFAULT_PACE } from './options.ts';
import { seeded } from './random.ts';
import { type Setting, Visit } from './visit.ts';
import { Wire } from './wire.ts';

/** Buyers under way at once. Further arrivals wait, and that shows in their `lateMs`. */
export const MAX_PRESENT = 50_000;
/** A generator that is behind lets answers in after this many arrivals. */
const ARRIVALS_PER_TURN = 100;

/** Sends a simulated crowd through the HTTP API. Resolves, with the number who came, when the last has left. */
export async function runCrowd(options: CrowdOptions): Promise<number> {
  const setting = settingOf(options);
  const { buyers, perSecond, recorder, signal } = setting;
  if (signal) setMaxListeners(0, signal);
  const gaps = seeded(setting.seed, 'arrivals');
  const present = new Set<Promise<void>>();
  const errors: unknown[] = [];
  let dueAt = performance.now();
  let buyer = 0;

  const visit = async (index: number, lateMs: number): Promise<void> =>
    recorder.departure({ buyer: index, lateMs, ...(await new Visit(setting, index).run()) });

  for (; buyer < buyers && errors.length === 0; buyer++) {
    const earlyMs = dueAt - performance.now();
    if (earlyMs >= 1) await pause(earlyMs, signal);
    else if (buyer % ARRIVALS_PER_TURN === 0) await setImmediate();
    while (present.size >= MAX_PRESENT && !signal?.aborted) await pause(10);
    if (signal?.aborted) break;
    const visiting = visit(buyer, Math.max(performance.now() - dueAt, 0))
      .catch((error: unknown) => void errors.push(error))
      .finally(() => present.delete(visiting));
    present.add(visiting);
    dueAt -= (Math.log(1 - gaps()) * 1_000) / perSecond;
  }
  await Promise.all(present);
  await setting.wire.close();
  if (errors.length > 0) throw errors[0];
  return buyer;
}

function settingOf(options: CrowdOptions): Setting {
  const habits = { pay: 0, cancel: 0, reduce: 0, refund: 0, wait: 0, repeat: 0, poll: 0, ...options.habits };
  if (options.gateways.length === 0) throw new RangeError('A crowd needs at least one gateway.');
  if (!(options.perSecond > 0)) throw new RangeError("A crowd's perSecond must be above 0.");
  if (habits.pay > 0 && options.checkout === undefined) throw new RangeError('A crowd that pays needs a checkout.');
  if (habits.pay + habits.cancel > 1) throw new RangeError('The shares who pay and who cancel add up to more than 1.');
  return { ...options, habits, pace: { ...DEFAULT_PACE, ...options.pace }, wire: new Wire(options.connections ?? 256) };
}
