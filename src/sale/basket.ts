// The lines of a request or an order. One with several lines is called a basket.
import type { Order, RequestLine } from './model.ts';

interface WithLines<L = RequestLine> {
  lines: readonly L[];
}

/** Undefined for a basket. */
export function onlyLine<L>({ lines }: WithLines<L>): L | undefined {
  return lines.length === 1 ? lines[0] : undefined;
}

export function sumOf<L>({ lines }: WithLines<L>, figureOf: (line: L) => number): number {
  let sum = 0;
  for (const line of lines) sum += figureOf(line);
  return sum;
}

export const quantityOf = (request: WithLines): number => sumOf(request, (line) => line.quantity);
export const amountOf = (order: Order): number => sumOf(order, (line) => line.unitPrice * line.quantity);
export const refundedQuantityOf = (order: Order): number => sumOf(order, (line) => line.refundedQuantity);
export const refundedAmountOf = (order: Order): number =>
  sumOf(order, (line) => line.unitPrice * line.refundedQuantity);

/** Adds up the lines that name the same SKU. The rules and the gate expect each SKU once. */
export function mergeLines(lines: readonly RequestLine[]): RequestLine[] {
  const units = new Map<string, number>();
  for (const { sku, quantity } of lines) units.set(sku, (units.get(sku) ?? 0) + quantity);
  return [...units].map(([sku, quantity]) => ({ sku, quantity }));
}

/** The order of the lines makes no difference. */
export function sameLines(a: WithLines, b: WithLines): boolean {
  const inB = ({ sku, quantity }: RequestLine): boolean =>
    b.lines.some((line) => line.sku === sku && line.quantity === quantity);
  return a.lines.length === b.lines.length && a.lines.every(inB);
}

/** The `sku` of a refusal. A request of one line leaves no doubt, so its refusal has none. */
export function atFault(lines: readonly RequestLine[], sku: string): string | undefined {
  return lines.length > 1 ? sku : undefined;
}
