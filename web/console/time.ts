const DAY_MS = 86_400_000;

export const OWN_ZONE: string = Intl.DateTimeFormat().resolvedOptions().timeZone;

const SHOWN = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'long' });

/** In the operator's own zone, which it names. */
export const when = (time: string): string => SHOWN.format(new Date(time));

/** What clocks in `timeZone` show at a moment, as a datetime-local input takes it. */
export function toWall(time: string | number, timeZone: string): string {
  return new Date(time).toLocaleString('sv-SE', { timeZone }).replace(' ', 'T');
}

/** The moment at which clocks in `zone` show `wall`: the first, if they show it twice. */
export function fromWall(wall: string, zone: string): string {
  const asUtc = Date.parse(`${wall}Z`);
  if (Number.isNaN(asUtc)) throw new RangeError('Give a date and a time.');
  const shownAt = (time: number): number => Date.parse(`${toWall(time, zone)}Z`);
  const moment = [asUtc - DAY_MS, asUtc + DAY_MS]
    .map((near) => asUtc - (shownAt(near) - near))
    .find((candidate) => shownAt(candidate) === asUtc);
  if (moment === undefined) throw new RangeError(`Clocks in ${zone} never show this time.`);
  return new Date(moment).toISOString();
}
