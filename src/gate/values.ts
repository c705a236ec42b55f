// The journal's values as the gate stores them, and the scripts' answers as values.
import type { Refusal, RefusalCode } from '../sale/commands.ts';
import type { Entry, ItemValue } from '../sale/entry.ts';
import { awaitsDraw, type Holding, type Request, type Result, type Sale } from '../sale/model.ts';
import { packHolding, packResult, parseRequestLine, unpackResult } from '../sale/packed.ts';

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
export const holdingValue = (holding: Holding): string => JSON.stringify(packHolding(holding));
export const resultValue = (result: Result): string => JSON.stringify(packResult(result));

/** An entry as apply.lua takes it. */
export function entryArgument(entry: Entry): object {
  const latest = new Map(entry.events.map(({ result }) => [result.id, result]));
  const results: string[] = [];
  for (const [id, result] of latest) results.push(id, resultValue(result));
  const holdings: string[] = [];
  for (const [buyerId, holding] of entry.holdings) holdings.push(buyerId, holdingValue(holding));
  return {
    number: entry.number,
    id: entry.id,
    parent: entry.parent,
    rules: entry.sale && rulesValue(entry.sale),
    items: entry.items.flatMap((item) => [item.sku, itemValue(item)]),
    removedSkus: entry.removedSkus,
    holdings,
    results,
    ids: [...latest.keys()],
  };
}

/** A request that the gate has admitted and the ledger has not yet answered. */
export interface Reservation extends Request {
  status: 'PROCESSING';
}

export function parseReservation(record: string): { admittedAt: number; reservation: Reservation } {
  const tab = record.indexOf('\t');
  const reservation: Reservation = { ...parseRequestLine(record.slice(tab + 1)), status: 'PROCESSING' };
  return { admittedAt: Number(record.slice(0, tab)), reservation };
}

/** `direct`: this gate is not in step with the journal, so only the ledger can answer. */
export type Verdict = 'admitted' | 'direct' | Result | Reservation | Refusal;
export type Found = 'unknown' | 'direct' | Result | Reservation;

export function parseAnswer(id: string, line: string): Verdict | Found {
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
      return parseReservation(rest).reservation;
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
