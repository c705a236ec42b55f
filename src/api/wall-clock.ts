// Times as the clocks of a named zone show them. The console and sale files both take such times.
const DAY_MS = 86_400_000;
const QUARTER_HOUR_MS = 900_000;

/** What clocks in `timeZone` show at a moment, such as `2027-02-06T20:00:00`. */
export function toWall(time: string | number, timeZone: string): string {
  return new Date(time).toLocaleString('sv-SE', { timeZone }).replace(' ', 'T');
}

/** The moments at which clocks in `zone` show `wall`, earliest first. When the clocks change, there are none or two. */
export function momentsOf(wall: string, zone: string): number[] {
  const asUtc = Date.parse(`${wall}Z`);
  const shownAt = (time: number): number => Date.parse(`${toWall(time, zone)}Z`);
  const candidates = [asUtc - DAY_MS, asUtc + DAY_MS].map((near) => asUtc - (shownAt(near) - near));
  return [...new Set(candidates)].filter((candidate) => shownAt(candidate) === asUtc);
}

/** From the start of the day `first` in `zone` to the start of the day after `last`. A day is such as `2027-02-06`. */
export function spanOfDays(first: string, last: string, zone: string): { from: string; to: string } {
  const startOf = (midnightAsUtc: number): string => {
    // Where clocks skip midnight, the day starts with the first time that they show.
    for (let wall = midnightAsUtc; ; wall += QUARTER_HOUR_MS) {
      const [moment] = momentsOf(new Date(wall).toISOString().slice(0, 19), zone);
      if (moment !== undefined) return new Date(moment).toISOString();
    }
  };
  return { from: startOf(Date.parse(first)), to: startOf(Date.parse(last) + DAY_MS) };
}
