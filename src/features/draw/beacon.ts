// Gets a draw's round. Nothing is trusted for where it came from: a signature proves itself.
import { setTimeout as sleep } from 'node:timers/promises';
import { toSale } from '../../formats/rows.ts';
import type { Submitter } from '../../ledger/commit/committer.ts';
import { saleRow } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { type DrawBeacon, roundDueAt } from '../../sale/line/beacon.ts';
import { isSignatureOf } from './chain.ts';
import { isRecord, parseJson } from './shape.ts';

const FETCH_TIMEOUT_MS = 5_000;
/** A round's answer has about 250 bytes. */
const MAX_ANSWER_BYTES = 16 * 1_024;
/** How soon a signature that an operator has pasted is noticed. */
const LOOK_EVERY_MS = 500;
const MAX_RETRY_MS = 15_000;

export interface BeaconNeeds {
  database: Database;
  committer: Submitter;
  /** The relays to ask, in order. With none, the draw waits for an operator. */
  beaconUrls: readonly string[];
  clock: Clock;
  log: Log;
  metrics: Metrics;
}

/** Waits for the round's signature for as long as it takes. Gives nothing if stopped, or if the draw was finished. */
export function awaitRound(needs: BeaconNeeds, saleId: string, signal: AbortSignal): Promise<string | undefined> {
  return pollRound(needs, saleId, signal).finally(() => needs.metrics.beaconWaits.delete(saleId));
}

async function pollRound(needs: BeaconNeeds, saleId: string, signal: AbortSignal): Promise<string | undefined> {
  const { database, committer, beaconUrls, clock, log, metrics } = needs;
  let [failures, retryAt] = [0, 0];
  while (!signal.aborted) {
    const row = await database.read((db) => saleRow(db, saleId));
    const draw = row && toSale(row).draw;
    if (draw?.stage !== 'closed' || draw.beacon === undefined) return undefined;
    const { chain, round, signature } = draw.beacon;
    if (signature !== undefined) return signature;
    metrics.beaconWaits.set(saleId, clock.now() - roundDueAt(chain, round));
    if (clock.now() >= Math.max(roundDueAt(chain, round), retryAt)) {
      const fetched = await fetchRound(beaconUrls, draw.beacon, signal);
      if (typeof fetched === 'string') {
        // It is stored, so that whoever takes over after a crash does not need the beacon again.
        await committer.submit(saleId, { type: 'takeRound', round, signature: fetched });
        return fetched;
      }
      // A relay is often a moment late, which is not worth a warning.
      if (++failures > 1 && !signal.aborted)
        log.warn({ saleId, round, ...fetched }, 'a draw is waiting for its beacon');
      retryAt = clock.now() + Math.min(failures * 1_000, MAX_RETRY_MS);
    }
    await sleep(LOOK_EVERY_MS, undefined, { signal }).catch(() => {});
  }
  return undefined;
}

/** Gives the round's signature, or why each relay did not. */
export async function fetchRound(
  urls: readonly string[],
  { chain, round }: Pick<DrawBeacon, 'chain' | 'round'>,
  signal: AbortSignal,
): Promise<string | { faults: string[] }> {
  const faults: string[] = [];
  for (const url of urls) {
    try {
      const answer = await fetchJson(`${url}/${chain.hash}/public/${round}`, signal);
      const signature = isRecord(answer) ? answer.signature : undefined;
      if (typeof signature === 'string' && (await isSignatureOf(chain, round, signature))) return signature;
      throw new Error("its answer is not this round's signature");
    } catch (error) {
      const { message, cause } = error as Error;
      // Only the host, because a private relay's path may hold a secret.
      faults.push(`${new URL(url).host}: ${(cause instanceof Error && cause.message) || message}`);
    }
  }
  return { faults };
}

async function fetchJson(url: string, stop: AbortSignal): Promise<unknown> {
  const call = new AbortController();
  const abort = (): void => call.abort(new Error('it did not answer in time'));
  const timer = setTimeout(abort, stop.aborted ? 0 : FETCH_TIMEOUT_MS);
  stop.addEventListener('abort', abort);
  try {
    const reply = await fetch(url, { signal: call.signal, redirect: 'manual' });
    if (!reply.ok) throw new Error(`it answered ${reply.status}`);
    let body = Buffer.alloc(0);
    for await (const chunk of reply.body ?? []) {
      body = Buffer.concat([body, chunk]);
      if (body.length > MAX_ANSWER_BYTES) throw new Error(`its answer has over ${MAX_ANSWER_BYTES} bytes`);
    }
    return parseJson(body.toString());
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
    // Lets go of a body that was not read.
    call.abort();
  }
}
