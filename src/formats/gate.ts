// The values in a gate's hashes. The gate's scripts read and write them with gate.lua.
import type { Cursor, ItemValue } from '../sale/entry.ts';
import { awaitsDraw, endOf, type Result, type Sale } from '../sale/model.ts';
import { packResult, unpackResult } from './packed.ts';

export interface GatePosition extends Cursor {
  /** The gate has reached the journal's head since it was last wiped. Until then it admits nothing. */
  ready: boolean;
  /** When the ledger committed that entry. */
  at: number;
}

/** The fields of the `state` hash that `parsePosition` takes, in order. */
export const POSITION_FIELDS = ['number', 'id', 'ready', 'at'] as const;

export function parsePosition([number, id, ready, at]: readonly (string | number | null | undefined)[]): GatePosition {
  return { number: Number(number ?? 0), id: String(id ?? ''), ready: Number(ready) === 1, at: Number(at ?? 0) };
}

export function rulesValue(sale: Sale): string {
  const { terms, paused } = sale;
  return JSON.stringify({
    startsAt: terms.startsAt,
    presaleAt: terms.presale?.startsAt,
    endsAt: endOf(sale),
    limit: terms.limitPerBuyer,
    lapses: terms.lapsesPerBuyer,
    paused,
    drawOnly: awaitsDraw(sale),
    draft: terms.visibility === 'draft',
    persons: terms.limitBy?.length,
    slots: terms.slots && Object.fromEntries(terms.slots.map(({ id, startsAt, endsAt }) => [id, [startsAt, endsAt]])),
  });
}

/** Two numbers, and then JSON if the item has more to say. */
export function itemValue({
  available,
  limit,
  slot,
  pools,
  requires,
  cancelled,
}: Omit<ItemValue, 'sku' | 'was'>): string {
  const more = JSON.stringify({ slot, pools, requires, cancelled });
  return more === '{}' ? `${available} ${limit}` : `${available} ${limit} ${more}`;
}

export const resultValue = (result: Result): string => JSON.stringify(packResult(result));
export const parseResult = (id: string, value: string): Result => unpackResult(id, JSON.parse(value));

// The `reserved` hash has the sums of the reservations: one field for each counter, and one for each holder.
export const counterField = (name: string): string => `s${name}`;
export const holderField = (name: string): string => `b${name}`;

/** The units by name in one field of `reserved`. A counter's value is a number, and a holder's is a JSON object. */
export function parseReserved(field: string, value: string): Map<string, number> {
  return new Map(field.startsWith('s') ? [[field.slice(1), Number(value)]] : Object.entries(JSON.parse(value)));
}
