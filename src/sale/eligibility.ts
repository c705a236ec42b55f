import type { ClaimRule } from './model.ts';

/** Values are compared strictly, so the text "false" is no membership. A claim that is a list needs one match. */
export function meets(claims: Readonly<Record<string, unknown>>, { claim, oneOf = [true] }: ClaimRule): boolean {
  const value = claims[claim];
  return oneOf.some((wanted) => wanted === value || (Array.isArray(value) && value.includes(wanted)));
}
