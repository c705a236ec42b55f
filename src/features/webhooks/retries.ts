const MINUTE = 60;
const HOUR = 3_600;

/** The wait after each failed attempt: about three days in all. */
const WAITS_SECONDS: readonly number[] = [
  ...[1, 2, 4, 8, 15, 30],
  ...[1, 2, 5, 10, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 4, 8, 8, 8, 8, 8, 8, 8, 8].map((hours) => hours * HOUR),
];

/** How long to wait after this many failed attempts, give or take a fifth. Undefined when it is time to give up. */
export function retryDelayMs(attempts: number, random: number): number | undefined {
  const seconds = WAITS_SECONDS[attempts - 1];
  return seconds && Math.round(seconds * (800 + 400 * random));
}
