import { BURST_SECONDS, type Settings, type SettingsLog } from '../../../src/features/settings/schemas.ts';
import { type Draft, type Field, get, PLAIN, readDraft, type Texts, valueOfDraft } from '../forms/fields.ts';
import { count } from '../money.ts';
import { common } from '../words/common.ts';
import { say } from '../words/settings.ts';

const MAX_LOGGED_ENTRIES = 5;

const { fields } = say;
const RATE: Field = { path: 'saleRate.perSecond', kind: 'whole', ...fields.perSecond };

export const SECTIONS: readonly [title: string, fields: readonly Field[]][] = [
  [
    say.sections.rates,
    [
      { path: 'buyerRate.requests', kind: 'whole', ...fields.requests },
      { path: 'buyerRate.windowSeconds', kind: 'seconds', ...fields.windowSeconds },
      RATE,
      { path: 'saleRate.burst', kind: 'whole', ...fields.burst },
    ],
  ],
  [say.sections.access, [{ path: 'corsOrigins', kind: 'lines', ...fields.corsOrigins }]],
  [
    say.sections.overload,
    [
      { path: 'maxInFlight', kind: 'whole', ...fields.maxInFlight },
      { path: 'maxConnections', kind: 'whole', ...fields.maxConnections },
      { path: 'maxSockets', kind: 'whole', ...fields.maxSockets },
      { path: 'maxDelayMs', kind: 'whole', ...fields.maxDelayMs },
      { path: 'maxBacklogSeconds', kind: 'seconds', ...fields.maxBacklogSeconds },
      { path: 'breaker.errorPercent', kind: 'whole', ...fields.errorPercent },
      { path: 'breaker.openSeconds', kind: 'seconds', ...fields.openSeconds },
      { path: 'gateRetentionSeconds', kind: 'seconds', ...fields.gateRetentionSeconds },
    ],
  ],
  [say.sections.oldSales, [{ path: 'archiveAfterDays', kind: 'whole', ...fields.archiveAfterDays }]],
];
export const FIELDS: readonly Field[] = SECTIONS.flatMap(([, section]) => section);

/** The burst follows a rate that was typed. With the old burst, a lower rate would let the whole crowd through. */
export function settingsDraft(stored: Settings, typed: Texts): Draft {
  if (typed[RATE.path] === undefined) return { stored, typed };
  const perSecond = get(readDraft([RATE], { stored, typed }, PLAIN).value, RATE.path) as number;
  return { stored: { ...stored, saleRate: { ...stored.saleRate, burst: BURST_SECONDS * perSecond } }, typed };
}

/** The settings that were typed over, each of them whole. Throws a FormError if one cannot be read. */
export function patchOf(stored: Settings, typed: Texts): Partial<Settings> {
  const touched = Object.keys(typed).map((path) => path.split('.')[0]);
  const values = Object.entries(valueOfDraft<Settings>(FIELDS, settingsDraft(stored, typed)));
  return Object.fromEntries(values.filter(([name]) => touched.includes(name)));
}

const listed = (values: readonly string[], total: number): string =>
  total > MAX_LOGGED_ENTRIES ? say.entries(count(total)) : values.join(common.comma) || common.none;

/** A change from the log, as a line for each setting. */
export function describeChange({ changed, blocks = [] }: SettingsLog['changes'][number]): string[] {
  const lines = FIELDS.flatMap(({ path, label }) => {
    const value = get(changed, path) as number | string[] | undefined;
    if (value === undefined) return [];
    return say.setting(label, typeof value === 'number' ? count(value) : listed(value, value.length));
  });
  if (changed.paused !== undefined) lines.push(changed.paused ? say.pauseAll.label : say.resumeAll);
  for (const each of blocks)
    lines.push(say.setting(say.blocks[each.action][each.kind], listed(each.values, each.count)));
  return lines;
}
