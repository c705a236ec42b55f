import { InvalidInput } from '../../api/common.ts';
import type { AdminSale, SaleInput } from '../../api/sales.ts';
import { parseTime } from '../../api/strings.ts';
import { toDefinition } from '../../features/sales/definition.ts';
import { checkNewValues } from '../../features/sales/new-values.ts';
import { CommandError } from '../command-error.ts';
import type { SaleFile } from './file.ts';
import { mapTimes } from './times.ts';

const FAR_END = '9999-12-31T00:00:00Z';
const MAX_FIELDS_NAMED = 4;

export interface Prepared {
  input: SaleInput;
  /** The fields whose stored time was kept, although the file's relative time now means another. */
  kept: string[];
}

/** What to send for a file. A relative time means another moment on each run, so it only fills in a time that is new. */
export function prepare(file: SaleFile, current: AdminSale | undefined, reschedule = false): Prepared {
  const kept: string[] = [];
  const input = mapTimes(file.input, current, (time, field, stored) => {
    if (reschedule || !file.relative.has(field) || typeof stored !== 'string') return time;
    if (stored !== time) kept.push(field);
    return stored;
  });
  // A sale that stays ended keeps its planned end, which only the engine knows.
  const staysEnded = current?.state === 'ENDED' && parseTime(current.endsAt) === parseTime(input.endsAt);
  // The engine checks all this too. It is done here so that a dry run finds the same faults.
  try {
    toDefinition(staysEnded ? { ...input, endsAt: FAR_END } : input);
    checkNewValues(input, current);
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    throw new CommandError(`${file.locate(error.field)}: ${error.message}`, ...describeKept(kept));
  }
  return { input, kept };
}

export function describeKept(kept: readonly string[]): string[] {
  if (kept.length === 0) return [];
  const more = kept.length > MAX_FIELDS_NAMED ? ` and ${kept.length - MAX_FIELDS_NAMED} more` : '';
  const fields = kept.slice(0, MAX_FIELDS_NAMED).join(', ') + more;
  return [`The sale keeps its ${fields}. To count the file's relative times from now, add --reschedule.`];
}
