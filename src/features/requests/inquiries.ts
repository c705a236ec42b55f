// Answers "I won but have no order". A request moves from the gate to the ledger, so the ledger is always read last.

import { formatTime } from '../../api/strings.ts';
import { askedView } from '../../api/views.ts';
import type { DeadLetter } from '../../formats/dead-letter.ts';
import type { Gate } from '../../gate/gate.ts';
import { BusyError } from '../../platform/errors.ts';
import type { Database } from '../../platform/sql/database.ts';
import { listDeadLetters, readDeadLetter } from '../../queue/dead-letters.ts';
import type { Request } from '../../sale/model.ts';
import type { RequestList, RequestReport } from './schemas.ts';
import { failuresOfBuyer, readResult, type SaleResult } from './store.ts';

export interface InquiryNeeds {
  database: Database;
  gate: Gate | undefined;
}

const MAX_REPORTS = 100;
/** Neither reservations nor dead letters are kept by buyer, so a search by buyer reads this many of each. */
const MAX_RESERVATIONS = 100_000;
const MAX_DEAD_LETTERS = 1_000;

/** Undefined if the request is unknown. While Redis is away and may hold it, a BusyError. */
export async function inquire({ database, gate }: InquiryNeeds, id: string): Promise<RequestReport | undefined> {
  const stored = async (): Promise<RequestReport | undefined> => {
    const found = await readResult(database, id);
    return found && ended(found, found.result.status === 'FAILED' ? await readDeadLetter(database, id) : undefined);
  };
  const early = await stored();
  if (early !== undefined || gate === undefined) return early;

  const reserved = await Promise.all(
    (await gate.sales()).map(async (saleId) => {
      const [found] = await gate.lookup(saleId, [id]);
      return typeof found === 'object' && found.status === 'PROCESSING' ? [processing(saleId, found)] : [];
    }),
  );
  return (await stored()) ?? reserved.flat()[0];
}

/** A buyer's requests that were taken and have no order, newest first. */
export async function inquireForBuyer({ database, gate }: InquiryNeeds, buyerId: string): Promise<RequestList> {
  const reserved = gate ? await reservationsOf(gate, buyerId) : { requests: [], complete: true };
  const failures = await failuresOfBuyer(database, buyerId, MAX_REPORTS + 1);
  const letters = await listDeadLetters(database, undefined, MAX_DEAD_LETTERS);

  const reports = new Map(reserved.requests.map((report) => [report.requestId, report]));
  for (const failure of failures) reports.set(failure.result.id, ended(failure, undefined));
  // A dead letter's failure may have been stored without its buyer.
  for (const letter of letters.filter(({ request }) => request.buyerId === buyerId).slice(0, MAX_REPORTS + 1)) {
    const found = await readResult(database, letter.request.id);
    if (found?.result.status === 'FAILED') reports.set(letter.request.id, ended(found, letter));
  }
  const requests = [...reports.values()].sort((a, b) => (a.requestId < b.requestId ? 1 : -1));
  return {
    requests: requests.slice(0, MAX_REPORTS),
    complete: reserved.complete && requests.length <= MAX_REPORTS && letters.length < MAX_DEAD_LETTERS,
  };
}

export async function reservationsOf(gate: Gate, buyerId: string): Promise<RequestList> {
  const requests: RequestReport[] = [];
  let read = 0;
  try {
    for (const saleId of await gate.sales()) {
      let cursor = '0';
      do {
        if (read >= MAX_RESERVATIONS) return { requests, complete: false };
        const { next, found } = await gate.reservations(saleId, cursor);
        for (const { request } of found) if (request.buyerId === buyerId) requests.push(processing(saleId, request));
        read += found.length;
        cursor = next;
      } while (cursor !== '0');
    }
    return { requests, complete: true };
  } catch (error) {
    if (error instanceof BusyError) return { requests, complete: false };
    throw error;
  }
}

function processing(saleId: string, request: Request): RequestReport {
  return { requestId: request.id, saleId, status: 'PROCESSING', buyerId: request.buyerId, ...askedView(request) };
}

export function ended({ saleId, result }: SaleResult, letter: DeadLetter | undefined): RequestReport {
  const report = { ...processing(saleId, letter?.request ?? result), endedAt: formatTime(result.createdAt) };
  if (result.status !== 'FAILED') return { ...report, status: 'SUCCESS' };
  const deadLetter = letter && { attempts: letter.attempts, error: letter.error };
  return { ...report, status: 'FAILED', code: result.code, deadLetter };
}
