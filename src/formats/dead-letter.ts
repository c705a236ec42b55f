import type { Tables } from '../platform/sql/table.ts';
import type { Request } from '../sale/model.ts';
import { fromPlainRequest, toPlainRequest } from './request.ts';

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
  const body = JSON.stringify({ request: toPlainRequest(request), attempts, error });
  return { id: request.id, sale_id: saleId, failed_at: failedAt, body };
}

export function toDeadLetter(row: DeadLetterRow): DeadLetter {
  const { request, attempts, error } = JSON.parse(row.body);
  return { saleId: row.sale_id, failedAt: row.failed_at, request: fromPlainRequest(request), attempts, error };
}
