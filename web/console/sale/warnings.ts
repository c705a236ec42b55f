// What an operator is told before something is lost.
import type { AdminSale } from '../../../src/api/sales.ts';
import { readDraft } from '../forms/fields.ts';
import { count } from '../money.ts';
import { say as form } from '../words/sale-form.ts';
import { say } from '../words/sales.ts';
import { type SaleDraft, unitsOf } from './draft.ts';
import { SECTIONS } from './fields.ts';

/** A start this recent means "open it now", and is no slip of the date. */
const JUST_NOW_MS = 10 * 60_000;

/** What ending the sale now would take from buyers. */
export function lostByEnding({ draw, drawAt, waiting, startsAt, serverTime }: AdminSale): string | undefined {
  if (draw?.stage === 'open' && drawAt !== undefined && drawAt > serverTime) return say.endsDraw(count(waiting));
  if (waiting > 0) return say.endsLine(count(waiting));
  return startsAt > serverTime ? say.endsUnopened : undefined;
}

/** About a start or an end that was typed, and has passed. Saving a `grave` one must be confirmed. */
export function pastTime(draft: SaleDraft, now: number): { text: string; grave: boolean } | undefined {
  const { value } = readDraft(SECTIONS.when, { stored: {}, typed: draft.typed }, unitsOf(draft));
  const agoMs = (path: string): number => now - Date.parse(value[path] as string);
  if (agoMs('endsAt') >= 0) return { text: form.endedAlready, grave: true };
  const hidden = (draft.typed.visibility ?? draft.stored.visibility) === 'draft';
  if (agoMs('startsAt') >= 0 && !hidden) return { text: form.startedAlready, grave: agoMs('startsAt') > JUST_NOW_MS };
  return undefined;
}
