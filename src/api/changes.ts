// The difference between two values, for `sale apply` and for the activity log.
import { isDeepStrictEqual } from 'node:util';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function childPath(path: string, name: string): string {
  return path === '' ? name : `${path}.${name}`;
}

/** Without `from` the field is added, and without `to` it is removed. */
export interface Change {
  field: string;
  from?: unknown;
  to?: unknown;
}

export function changesBetween(from: unknown, to: unknown, field = ''): Change[] {
  if (isDeepStrictEqual(from, to)) return [];
  const before = from ?? [];
  if (isNamedList(to) && to.length > 0 && isNamedList(before)) return listChanges(before, to, field);
  if (!isRecord(from) || !isRecord(to)) return [{ field, from, to }];
  return Object.keys({ ...to, ...from }).flatMap((name) =>
    changesBetween(from[name], to[name], childPath(field, name)),
  );
}

type Named = { sku?: string; id?: string };

function isNamedList(value: unknown): value is Named[] {
  return Array.isArray(value) && value.every((each) => isRecord(each) && typeof (each.sku ?? each.id) === 'string');
}

/** Items are matched by SKU and slots by id, as the ledger matches them, so one put in front is one change. */
function listChanges(from: Named[], to: Named[], field: string): Change[] {
  const byName = (list: Named[]): Map<unknown, object> =>
    new Map(list.map(({ sku, id, ...rest }) => [sku ?? id, rest]));
  const [before, after] = [byName(from), byName(to)];
  const changes = [...new Set([...after.keys(), ...before.keys()])].flatMap((name) =>
    changesBetween(before.get(name), after.get(name), `${field}[${JSON.stringify(name)}]`),
  );
  const kept = (list: Map<unknown, object>): unknown[] => [...list.keys()].filter((n) => before.has(n) && after.has(n));
  return [...changes, ...changesBetween(kept(before), kept(after), `${field} (order)`)];
}

export function describeChange({ field, from, to }: Change): string {
  if (from === undefined) return `  + ${field}: ${JSON.stringify(to)}`;
  if (to === undefined) return `  - ${field}: ${JSON.stringify(from)}`;
  return `  ~ ${field}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`;
}
