// The records of a broker's orders topic. docs/brokers.md describes them.
import type { Request } from '../sale/model.ts';
import { fromPlainRequest, toPlainRequest } from './request.ts';

export interface RequestsRecord {
  saleId: string;
  /** The ids of the stream's messages that the requests came from. */
  messages: string[];
  requests: Request[];
}

/** When a probe arrives, all that its shard admitted before the time `before` has been delivered, or is lost. */
export interface ProbeRecord {
  probe: { shard: number; before: number };
}

export type OrdersRecord = RequestsRecord | ProbeRecord;

/** A probe has the fields of any other record too, empty. */
const NO_REQUESTS: RequestsRecord = { saleId: '', messages: [], requests: [] };

export function ordersRecordValue(deployment: string, record: OrdersRecord): string {
  const requests = 'probe' in record ? [] : record.requests.map(toPlainRequest);
  return JSON.stringify({ deployment, ...NO_REQUESTS, ...record, requests });
}

/**
 * Returns undefined for a record that is malformed or belongs to another deployment. It does not throw, because the
 * broker would then deliver that record again for ever.
 */
export function parseOrdersRecord(deployment: string, value: string): OrdersRecord | undefined {
  try {
    const record: RequestsRecord & Partial<ProbeRecord> & { deployment: string } = JSON.parse(value);
    const { saleId, messages, requests, probe } = record;
    const complete =
      typeof saleId === 'string' && Array.isArray(messages) && requests.every(({ id }) => typeof id === 'string');
    if (!complete || record.deployment !== deployment) return undefined;
    return probe ? { probe } : { saleId, messages, requests: requests.map(fromPlainRequest) };
  } catch {
    return undefined;
  }
}
