// The arguments of the gate's scripts, and their answers. The scripts read and write them with gate-calls.lua.
import { BusyError } from '../platform/errors.ts';
import type { CheckedRequest, LimitKind, Refusal, RefusalCode } from '../sale/commands.ts';
import type { Entry, ItemValue } from '../sale/entry.ts';
import type { Holding, Request, Result, Sale } from '../sale/model.ts';
import { itemValue, parseResult, resultValue, rulesValue } from './gate.ts';
import { holdingValue } from './packed.ts';
import { parseReservation } from './request.ts';

/** The purchases for admit.lua. */
export function requestsArgument(requests: readonly CheckedRequest[]): string {
  const rows = requests.map(({ request, veto, early = false }) => {
    const { id, buyerId, channel, trace, persons } = request;
    const row: unknown[] = [id, buyerId, veto ?? false, channel, trace, early, persons ?? false];
    for (const { sku, quantity } of request.lines) row.push(sku, quantity);
    return row;
  });
  return JSON.stringify(rows);
}

/** Merges consecutive entries into one argument for apply.lua, with only the last value of each field. */
export function entriesArgument(entries: readonly Entry[]): string {
  if (entries.length === 0) return 'null';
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
  return JSON.stringify({
    parent: entries[0]?.parent,
    number: entries.at(-1)?.number,
    id: entries.at(-1)?.id,
    at: String(entries.at(-1)?.at),
    rules: sale && rulesValue(sale),
    items: flatten(items, itemValue),
    removedSkus: [...items.keys()].filter((sku) => items.get(sku) === null),
    holdings: flatten(holdings, holdingValue),
    results: flatten(results, resultValue),
  });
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

/**
 * `direct`: this gate is not in step with the journal, so only the ledger can answer. An error is the failure of one
 * sale's part of a call, which may have admitted the request.
 */
export type Verdict = 'admitted' | 'direct' | Result | Reservation | Refusal | BusyError;
export type Lookup = 'unknown' | 'direct' | Result | Reservation;

/** `ids` are those of the requests that the script was given. It answers with one line for each. */
export function parseAnswers(ids: readonly string[], reply: string): (Verdict | Lookup)[] {
  return reply.split('\n').map((line, index) => parseAnswer(ids[index] as string, line));
}

/** A line is a word, which may be followed by values, each after a tab. A refusal may end with the SKU at fault. */
function parseAnswer(id: string, line: string): Verdict | Lookup {
  const tab = line.indexOf('\t');
  const kind = tab < 0 ? line : line.slice(0, tab);
  const rest = line.slice(tab + 1);
  switch (kind) {
    case 'admitted':
    case 'direct':
    case 'unknown':
      return kind;
    case 'error':
      return new BusyError('the gate of this sale failed', { cause: new Error(rest) });
    case 'result':
      return parseResult(id, rest);
    case 'reservation':
      return { ...parseReservation(rest).request, status: 'PROCESSING' };
    case 'sold_out': {
      const [available, sku] = rest.split('\t');
      return { refused: kind, available: Number(available), sku };
    }
    case 'limit_reached': {
      const [allowance, limit, sku] = rest.split('\t');
      return { refused: kind, allowance: Number(allowance), limit: limit as LimitKind, sku };
    }
    case 'rate_limited':
      return { refused: kind, retryAfterMs: Number(rest) };
    default:
      return { refused: kind as RefusalCode, sku: tab < 0 ? undefined : rest };
  }
}
