export const STREAM = 'baseline:orders';
export const GROUP = 'consumers';
/** How many transactions the consumer runs at once. A key, so that tuning needs no restart and no new warm-up. */
export const CONCURRENCY_KEY = 'baseline:concurrency';
export const READY_LINE = 'baseline ready';

export interface OrderMessage {
  requestId: string;
  saleId: string;
  sku: string;
  buyerId: string;
}

export function requireEnv(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}
