// What the log may keep of a change. Everything that is stored passes through here.
import { isRecord } from '../../api/changes.ts';
import type { Activity, LoggedChange } from './schemas.ts';

export const HIDDEN = '(hidden)';
export const ENTRY_LIMITS = { bytes: 32 * 1_024, listLength: 50, textLength: 300 } as const;

/** The values of fields with these names are never kept, at any depth. `oneOf` holds the values of a claim. */
const SECRET = /(secret|password|token|key|seed|digest|codes?)$|^(pass|claims|oneOf)$/i;
/** The only fields that hold buyers' ids. */
const BUYER_FIELDS = new Set(['buyerId', 'buyerIds', 'buyers', 'blockedBuyers']);
/** Any other text in a call's body is hidden, because a new call may take a secret under any name. */
const PLAIN_INPUTS = new Set([
  ...BUYER_FIELDS,
  ...['reason', 'saleId', 'sku', 'skus', 'lines', 'paymentId', 'refundId'],
  ...['ranges', 'scope', 'sales', 'expiresAt', 'purpose'],
]);

/** A call's body as changes. */
export function inputsOf(body: unknown): LoggedChange[] {
  return Object.entries(isRecord(body) ? body : {}).map(([field, to]) => {
    if (typeof to === 'number' || typeof to === 'boolean' || PLAIN_INPUTS.has(field)) return { field, to };
    return Array.isArray(to) ? { field, count: to.length } : { field, to: HIDDEN };
  });
}

/** The changes without their secrets, and as many of them as an entry has room for. */
export function redact(all: readonly LoggedChange[]): Pick<Activity, 'changes' | 'omitted'> {
  const changes: LoggedChange[] = [];
  let room = ENTRY_LIMITS.bytes;
  for (const { field, from, to, count } of all) {
    const name = field.split('.').find((part) => SECRET.test(part)) ?? field;
    const list = to ?? from;
    const cutFrom = Array.isArray(list) && list.length > ENTRY_LIMITS.listLength ? list.length : undefined;
    const change = { field, from: safe(name, from), to: safe(name, to), count: count ?? cutFrom };
    const bytes = Buffer.byteLength(JSON.stringify(change)) + 1;
    if (bytes > room) continue;
    room -= bytes;
    changes.push(change);
  }
  return { changes, omitted: all.length - changes.length };
}

function safe(name: string, value: unknown): unknown {
  if (value === undefined) return undefined;
  if (SECRET.test(name)) return HIDDEN;
  if (Array.isArray(value)) return value.slice(0, ENTRY_LIMITS.listLength).map((each) => safe(name, each));
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, safe(key, each)]));
  if (typeof value !== 'string') return value;
  // The path or the query of a webhook's address is often a secret.
  if (name === 'url') return `${URL.parse(value)?.origin ?? ''}/…`;
  return value.length > ENTRY_LIMITS.textLength ? `${value.slice(0, ENTRY_LIMITS.textLength)}…` : value;
}

export function buyersIn(changes: readonly LoggedChange[]): Set<string> {
  const values = changes.filter(({ field }) => BUYER_FIELDS.has(field)).flatMap(({ from, to }) => [from, to].flat());
  return new Set(values.filter((value) => typeof value === 'string'));
}

export function withBuyerReplaced(change: LoggedChange, buyerId: string, pseudonym: string): LoggedChange {
  const swap = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(swap);
    return value === buyerId ? pseudonym : value;
  };
  return BUYER_FIELDS.has(change.field) ? { ...change, from: swap(change.from), to: swap(change.to) } : change;
}
