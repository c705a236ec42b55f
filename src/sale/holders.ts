// Limits are kept by holder: the buyer, and one person for each claim in the sale's `limitBy`.
import type { Holders } from './model.ts';

/** A buyer's holding is named by the buyer's id. No id has a control character, so a person's name starts with one. */
export const PERSON_MARK = '\u001e';

/** Every person's name has this many characters, all of them ASCII: the mark, and the start of a hash. */
export const PERSON_LENGTH = 23;

export const personNamed = (hash: string): string => (PERSON_MARK + hash).slice(0, PERSON_LENGTH);
export const isPerson = (name: string): boolean => name.startsWith(PERSON_MARK);

export function holdersOf({ buyerId, persons }: Holders): string[] {
  return persons === undefined ? [buyerId] : [buyerId, ...persons];
}

/** A holder's name as a message shows it. */
export function holderLabel(name: string): string {
  return isPerson(name) ? `person ${name.slice(PERSON_MARK.length)}` : `buyer ${JSON.stringify(name)}`;
}
