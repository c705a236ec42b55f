/** The actors that are not named keys. */
const BUILT_IN = ['admin', 'scheduler'];

/** The `actor` that an operator means, who may leave out `key:` before a key's name. */
export function actorMeant(typed: string | undefined): string | undefined {
  return typed === undefined || BUILT_IN.includes(typed) || typed.startsWith('key:') ? typed : `key:${typed}`;
}
