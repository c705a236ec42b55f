// The lines of a request or an order. One with several lines is called a basket.
import { type Order, type RequestLine, tookMoney } from './model.ts';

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
/** The price of the refunded units, fees included. */
export const refundedPriceOf = (order: Order): number => sumOf(order, (line) => line.unitPrice * line.refundedQuantity);
/** The money that refunds have returned. */
export const refundedAmountOf = (order: Order): number =>
  tookMoney(order) ? refundedPriceOf(order) - (order.fees ?? 0) : 0;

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

/** 0 for a SKU that has no line. */
export function unitsOf({ lines }: WithLines, sku: string): number {
  return lines.find((line) => line.sku === sku)?.quantity ?? 0;
}

/** Whether `whole` has at least the units of each line of `part`. */
export function isPartOf(part: WithLines, whole: WithLines): boolean {
  return part.lines.every(({ sku, quantity }) => quantity <= unitsOf(whole, sku));
}

export function plainLines({ lines }: WithLines): RequestLine[] {
  return lines.map(({ sku, quantity }) => ({ sku, quantity }));
}

/** The units of an order that are not refunded. */
export function linesLeft({ lines }: Pick<Order, 'lines'>): RequestLine[] {
  return lines
    .map(({ sku, quantity, refundedQuantity }) => ({ sku, quantity: quantity - refundedQuantity }))
    .filter(({ quantity }) => quantity > 0);
}

/** The `sku` of a refusal. A request of one line leaves no doubt, so its refusal has none. */
export function atFault(lines: readonly RequestLine[], sku: string): string | undefined {
  return lines.length > 1 ? sku : undefined;
}
