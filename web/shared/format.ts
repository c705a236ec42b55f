export { formatMoney } from '../../src/api/money.ts';

/** In the buyer's own zone, which it names. */
export function formatTime(time: string, locale: string, now: number): string {
  const date = new Date(time);
  return date.toLocaleString(locale, {
    year: date.getFullYear() === new Date(now).getFullYear() ? undefined : 'numeric',
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
    timeZoneName: 'short',
  });
}

/** The day and the time of day, in the buyer's own zone. */
export function formatSlotTime(time: string, locale: string): [day: string, hour: string] {
  const date = new Date(time);
  return [
    date.toLocaleString(locale, { month: 'short', day: 'numeric' }),
    date.toLocaleString(locale, { hour: 'numeric', minute: '2-digit' }),
  ];
}

/** Days, hours, minutes and seconds. */
export function splitSeconds(total: number): [number, number, number, number] {
  return [Math.floor(total / 86_400), Math.floor(total / 3_600) % 24, Math.floor(total / 60) % 60, total % 60];
}
