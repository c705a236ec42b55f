import { momentsOf } from '../../src/api/wall-clock.ts';
import { say } from './words/forms.ts';
import { LOCALE, words } from './words/language.ts';

/** Some browsers still list these zones by their former names, though they accept today's. */
const RENAMED: Readonly<Record<string, string>> = {
  'Africa/Asmera': 'Africa/Asmara',
  'America/Buenos_Aires': 'America/Argentina/Buenos_Aires',
  'America/Coral_Harbour': 'America/Atikokan',
  'America/Godthab': 'America/Nuuk',
  'Asia/Calcutta': 'Asia/Kolkata',
  'Asia/Katmandu': 'Asia/Kathmandu',
  'Asia/Rangoon': 'Asia/Yangon',
  'Asia/Saigon': 'Asia/Ho_Chi_Minh',
  'Atlantic/Faeroe': 'Atlantic/Faroe',
  'Europe/Kiev': 'Europe/Kyiv',
  'Pacific/Enderbury': 'Pacific/Kanton',
  'Pacific/Ponape': 'Pacific/Pohnpei',
  'Pacific/Truk': 'Pacific/Chuuk',
};
const presentName = (zone: string): string => RENAMED[zone] ?? zone;

export const OWN_ZONE: string = presentName(Intl.DateTimeFormat().resolvedOptions().timeZone);
export const ZONES: readonly string[] = [
  OWN_ZONE,
  'UTC',
  ...Intl.supportedValuesOf('timeZone').map(presentName).sort(),
];

/** A length of time, such as "1 hour 30 minutes". */
export function span(seconds: number): string {
  const parts = {
    day: Math.floor(seconds / 86_400),
    hour: Math.floor(seconds / 3_600) % 24,
    minute: Math.floor(seconds / 60) % 60,
    second: seconds % 60,
  };
  return Object.entries(parts)
    .filter(([unit, value]) => value > 0 || (unit === 'second' && seconds === 0))
    .map(([unit, value]) => value.toLocaleString(LOCALE, { style: 'unit', unit, unitDisplay: 'long' }))
    .join(words<string>(' ', ''));
}

const SHOWN = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium', timeStyle: 'long' });

/** In the operator's own zone, which it names. */
export const when = (time: string | number): string => SHOWN.format(new Date(time));

/** The moment at which clocks in `zone` show `wall`: the first, if they show it twice. */
export function fromWall(wall: string, zone: string): string {
  if (Number.isNaN(Date.parse(`${wall}Z`))) throw new RangeError(say.time);
  const [moment] = momentsOf(wall, zone);
  if (moment === undefined) throw new RangeError(say.noSuchTime(zone));
  return new Date(moment).toISOString();
}
