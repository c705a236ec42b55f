import { isDeepStrictEqual } from 'node:util';
import { childPath, isRecord } from './shape.ts';

/** Without `from` the field is added, and without `to` it is removed. */
export interface Change {
  field: string;
  from?: unknown;
  to?: unknown;
}

export function changesBetween(from: unknown, to: unknown, field = ''): Change[] {
  if (isDeepStrictEqual(from, to)) return [];
  if (isItems(to) && isItems(from ?? [])) return itemChanges((from ?? []) as Item[], to, field);
  if (!isRecord(from) || !isRecord(to)) return [{ field, from, to }];
  return Object.keys({ ...to, ...from }).flatMap((name) =>
    changesBetween(from[name], to[name], childPath(field, name)),
  );
}

type Item = { sku: string };

function isItems(value: unknown): value is Item[] {
  return Array.isArray(value) && value.every((each) => isRecord(each) && typeof each.sku === 'string');
}

/** Items are matched by SKU, as the ledger matches them, so one put in front is one change. */
function itemChanges(from: Item[], to: Item[], field: string): Change[] {
  const bySku = (items: Item[]): Map<string, object> => new Map(items.map(({ sku, ...rest }) => [sku, rest]));
  const [before, after] = [bySku(from), bySku(to)];
  const changes = [...new Set([...after.keys(), ...before.keys()])].flatMap((sku) =>
    changesBetween(before.get(sku), after.get(sku), `${field}[${JSON.stringify(sku)}]`),
  );
  const kept = (items: Item[]): string[] => items.map(({ sku }) => sku).filter((s) => before.has(s) && after.has(s));
  return [...changes, ...changesBetween(kept(from), kept(to), `${field} (order)`)];
}

export function describeChange({ field, from, to }: Change): string {
  if (from === undefined) return `  + ${field}: ${JSON.stringify(to)}`;
  if (to === undefined) return `  - ${field}: ${JSON.stringify(from)}`;
  return `  ~ ${field}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`;
}
