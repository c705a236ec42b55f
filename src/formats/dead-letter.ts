import type { Tables } from '../platform/sql/table.ts';
import type { Request } from '../sale/model.ts';

type DeadLetterRow = Tables['spillway_dead_letters'];

/** A request that the workers gave up on, with the last error that it caused. */
export interface DeadLetter {
  saleId: string;
  failedAt: number;
  request: Request;
  attempts: number;
  error: string;
}

export function fromDeadLetter({ saleId, failedAt, request, attempts, error }: DeadLetter): DeadLetterRow {
  return { id: request.id, sale_id: saleId, failed_at: failedAt, body: JSON.stringify({ request, attempts, error }) };
}

export function toDeadLetter(row: DeadLetterRow): DeadLetter {
  return { saleId: row.sale_id, failedAt: row.failed_at, ...JSON.parse(row.body) };
}
