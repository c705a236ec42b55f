// The `wait` preference of RFC 7240. That RFC says to ignore whatever a server does not understand.

export const MAX_WAIT_SECONDS = 5;

/** A quoted value may hold commas, so those that are not a number are emptied first. */
const QUOTED = /"(?:[^"\\]|\\.?)*"?/g;
const NUMBER_IN_QUOTES = /^"\d+"$/;
const NAMES_WAIT = /^wait\s*(?:[=;]|$)/i;
const SECONDS = /^wait\s*=\s*("?)(\d+)\1\s*(?:;|$)/i;

/** How long the caller will wait, up to the limit, or 0. If `wait` is given twice, only the first counts. */
export function preferredWaitSeconds(header: string | string[] | undefined): number {
  if (header === undefined) return 0;
  const wait = String(header)
    .replace(QUOTED, (quoted) => (NUMBER_IN_QUOTES.test(quoted) ? quoted : '""'))
    .split(',')
    .map((preference) => preference.trim())
    .find((preference) => NAMES_WAIT.test(preference));
  return Math.min(Number(SECONDS.exec(wait ?? '')?.[2] ?? 0), MAX_WAIT_SECONDS);
}
