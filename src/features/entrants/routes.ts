import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, InvalidInput, readCursor } from '../../api/common.ts';
import { parsePlaceCursor, placeCursor } from '../../formats/cursors.ts';
import { Downloads } from '../../http/download.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import type { Submitter } from '../../ledger/commit/committer.ts';
import { readSale } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import { inputsOf } from '../activity/redact.ts';
import { MAX_EXPORTS } from '../reports/routes.ts';
import { entrantsCsv } from './csv.ts';
import {
  type Entrant,
  EntrantExportQuery,
  EntrantPage,
  EntrantQuery,
  LineSummary,
  RemovalInput,
  RemovalReport,
} from './schemas.ts';
import { matchingEntrants, type Review, summarise } from './search.ts';

const STALLED_AFTER_MS = 10_000;

interface Needs {
  database: Database;
  committer: Submitter;
  clock: Clock;
  log: Log;
}

/** The shop's side of the line. */
export function entrantRoutes(http: Http, { database, committer, clock, log }: Needs): void {
  const downloads = new Downloads(MAX_EXPORTS, STALLED_AFTER_MS);
  const reviewOf = async (id: string): Promise<Review | undefined> => {
    const sale = couldExist(id) ? await readSale(database, id) : undefined;
    return sale && { database, sale, now: clock.now() };
  };

  http.get(
    '/admin/sales/:id/line',
    {
      schema: {
        summary: "List a line's places, by buyer",
        params: IdParams,
        querystring: EntrantQuery,
        response: { 200: EntrantPage },
      },
    },
    async ({ params: { id }, query: { limit = DEFAULT_PAGE, cursor, ...filter } }, reply) => {
      const after = readCursor(cursor, parsePlaceCursor);
      const review = await reviewOf(id);
      if (review === undefined) return sendProblem(reply, 'unknown_sale');
      const found: Entrant[] = [];
      for await (const page of matchingEntrants(review, filter, after)) if (found.push(...page) > limit) break;
      const { rows, next } = pageOf(found, limit, placeCursor);
      return { places: rows, next };
    },
  );

  http.get(
    '/admin/sales/:id/line/summary',
    {
      schema: {
        summary: "Count a line's places by status, item and network",
        params: IdParams,
        response: { 200: LineSummary },
      },
    },
    async ({ params: { id } }, reply) => {
      const review = await reviewOf(id);
      return review ? summarise(review) : sendProblem(reply, 'unknown_sale');
    },
  );

  http.get(
    '/admin/sales/:id/line.csv',
    {
      exposeHeadRoute: false,
      schema: {
        summary: "Export a line's places",
        params: IdParams,
        querystring: EntrantExportQuery,
        response: { 200: { description: 'The places', content: { 'text/csv': { schema: Type.Unknown() } } } },
      },
    },
    async ({ params: { id }, query: { verbatim = false, ...filter } }, reply) => {
      const review = await reviewOf(id);
      if (review === undefined) return sendProblem(reply, 'unknown_sale');
      const file = downloads.start(reply.raw, entrantsCsv(matchingEntrants(review, filter), verbatim));
      if (file === undefined) {
        return sendProblem(reply, 'busy', { detail: `${MAX_EXPORTS} exports are running. Try again when one ends.` });
      }
      file.once('error', (err) => log.error({ err, saleId: id }, 'an export failed'));
      return reply
        .type('text/csv; charset=utf-8')
        .header('content-disposition', `attachment; filename="${id}-line.csv"`)
        .header('cache-control', 'no-store')
        .send(file);
    },
  );

  http.post(
    '/admin/sales/:id/line/remove',
    {
      schema: {
        summary: 'Remove places, and bar their buyers from the line',
        params: IdParams,
        body: RemovalInput,
        response: { 200: RemovalReport },
      },
    },
    async (request, reply) => {
      const { id } = request.params;
      const { buyerIds } = request.body;
      const reason = request.body.reason.trim();
      if (reason === '') throw new InvalidInput('reason', 'must not be empty');
      if (!couldExist(id)) return sendProblem(reply, 'unknown_sale');
      const outcome = await committer.submit(id, { type: 'remove', buyerIds, reason });
      if (isRefusal(outcome)) return sendRefusal(reply, outcome);
      const { removed, unmatched, notWaiting } = outcome;
      const missed = new Set([...unmatched, ...notWaiting]);
      const barred = [...new Set(buyerIds)].filter((buyerId) => !missed.has(buyerId));
      request.changes = removed === 0 ? [] : inputsOf({ removed, reason, buyerIds: barred });
      return outcome;
    },
  );
}
