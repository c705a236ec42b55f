// The lines of a call, which gives either `sku` and `quantity`, or `lines`.
import { mergeLines, quantityOf } from '../sale/basket.ts';
import { LIMITS } from '../sale/limits.ts';
import type { RequestLine } from '../sale/model.ts';
import { InvalidInput } from './common.ts';

interface LinesInput {
  sku?: string | undefined;
  quantity?: number | undefined;
  lines?: readonly { sku: string; quantity?: number | undefined }[] | undefined;
}

/** Each SKU comes once in the result. */
export function readLines({ sku, quantity, lines }: LinesInput): RequestLine[] {
  if (lines === undefined) {
    if (sku === undefined) throw new InvalidInput('sku', 'is required');
    return [{ sku, quantity: quantity ?? 1 }];
  }
  if (sku !== undefined || quantity !== undefined) {
    throw new InvalidInput('lines', 'takes the place of sku and quantity, so leave those out');
  }
  const merged = mergeLines(lines.map((line) => ({ sku: line.sku, quantity: line.quantity ?? 1 })));
  if (quantityOf({ lines: merged }) > LIMITS.quantity) {
    throw new InvalidInput('lines', `must not have more than ${LIMITS.quantity} units in all`);
  }
  return merged;
}

/** What a reduction keeps. */
export function readKeptLines({ lines }: { lines: readonly RequestLine[] }): RequestLine[] {
  const kept = readLines({ lines }).filter(({ quantity }) => quantity > 0);
  if (kept.length === 0) throw new InvalidInput('lines', 'must keep at least one unit. To keep none, cancel the order');
  return kept;
}

/** Undefined for a refund that names no lines. */
export function readRefundLines({ quantity, lines }: Omit<LinesInput, 'sku'>): RequestLine[] | undefined {
  if (lines && quantity !== undefined)
    throw new InvalidInput('lines', 'takes the place of quantity, so leave that out');
  return lines && readLines({ lines });
}
