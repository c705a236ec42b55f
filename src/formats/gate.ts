// The journal's values as the gate stores them, and the scripts' answers as values.
import type { Refusal, RefusalCode } from '../sale/commands.ts';
import type { Entry, ItemValue } from '../sale/entry.ts';
import { awaitsDraw, type Holding, type Request, type Result, type Sale } from '../sale/model.ts';
import { holdingJson, packResult, parseRequestLine, unpackResult } from './packed.ts';

export function rulesValue(sale: Sale): string {
  const { terms, paused } = sale;
  const { startsAt, endsAt, limitPerBuyer: limit, lapsesPerBuyer: lapses } = terms;
  const presaleAt = terms.presale?.startsAt;
  const drawOnly = awaitsDraw(sale);
  return JSON.stringify({
    startsAt,
    presaleAt,
    endsAt,
    limit,
    lapses,
    paused,
    drawOnly,
    draft: terms.visibility === 'draft',
  });
}

export const itemValue = (item: Pick<ItemValue, 'available' | 'limit'>): string => `${item.available} ${item.limit}`;
export const holdingValue = holdingJson;
export const resultValue = (result: Result): string => JSON.stringify(packResult(result));

/** Consecutive entries as the one step that apply.lua takes. Only the last value of each thing matters. */
export function runArgument(entries: readonly Entry[]): object {
  const items = new Map<string, ItemValue | null>();
  const holdings = new Map<string, Holding>();
  const results = new Map<string, Result>();
  let sale: Sale | undefined;
  for (const entry of entries) {
    sale = entry.sale ?? sale;
    for (const sku of entry.removedSkus) items.set(sku, null);
    for (const item of entry.items) items.set(item.sku, item);
    for (const [buyerId, holding] of entry.holdings) holdings.set(buyerId, holding);
    for (const { result } of entry.events) results.set(result.id, result);
  }
  return {
    parent: entries[0]?.parent,
    number: entries.at(-1)?.number,
    id: entries.at(-1)?.id,
    rules: sale && rulesValue(sale),
    items: flatten(items, itemValue),
    removedSkus: [...items.keys()].filter((sku) => items.get(sku) === null),
    holdings: flatten(holdings, holdingValue),
    results: flatten(results, resultValue),
  };
}

function flatten<T>(values: ReadonlyMap<string, T | null>, toText: (value: T) => string): string[] {
  const flat: string[] = [];
  for (const [field, value] of values) if (value !== null) flat.push(field, toText(value));
  return flat;
}

/** A request that the gate has admitted and the ledger has not yet answered. */
export interface Reservation extends Request {
  status: 'PROCESSING';
}

export function parseReservation(record: string): { admittedAt: number; request: Request } {
  const tab = record.indexOf('\t');
  return { admittedAt: Number(record.slice(0, tab)), request: parseRequestLine(record.slice(tab + 1)) };
}

/** `direct`: this gate is not in step with the journal, so only the ledger can answer. */
export type Verdict = 'admitted' | 'direct' | Result | Reservation | Refusal;
export type Lookup = 'unknown' | 'direct' | Result | Reservation;

export function parseAnswer(id: string, line: string): Verdict | Lookup {
  const tab = line.indexOf('\t');
  const kind = tab < 0 ? line : line.slice(0, tab);
  const rest = line.slice(tab + 1);
  switch (kind) {
    case 'admitted':
    case 'direct':
    case 'unknown':
      return kind;
    case 'result':
      return unpackResult(id, JSON.parse(rest));
    case 'reservation':
      return { ...parseReservation(rest).request, status: 'PROCESSING' };
    case 'sold_out':
      return { refused: kind, available: Number(rest) };
    case 'limit_reached':
      return { refused: kind, allowance: Number(rest) };
    case 'rate_limited':
      return { refused: kind, retryAfterMs: Number(rest) };
    default:
      return { refused: kind as RefusalCode };
  }
}
