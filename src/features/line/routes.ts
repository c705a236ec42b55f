import Type from 'typebox';
import { SaleId } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { checkBuyer } from '../../checkout/buyer.ts';
import type { Tokens } from '../../checkout/tokens.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import type { Http } from '../../http/routing.ts';
import type { Submitter } from '../../ledger/commit/committer.ts';
import type { Clock } from '../../platform/clock.ts';
import { traceFrom } from '../../platform/telemetry/trace.ts';
import { isRefusal, type Placed } from '../../sale/commands.ts';
import { awaitsDraw, drawCalledOff, endOf, type Sale } from '../../sale/model.ts';
import { ticketOf } from '../draw/shuffle.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import type { Lines } from './lines.ts';
import { JoinInput, Place } from './schemas.ts';

interface Needs {
  catalog: Catalog;
  lines: Lines;
  committer: Submitter;
  tokens: Tokens;
  settings: LiveSettings;
  clock: Clock;
}

const config = { limitedAs: 'line' } as const;
const OF_SALE = { querystring: Type.Object({ saleId: SaleId }), response: { 200: Place } };

export function lineRoutes(http: Http, { catalog, lines, committer, tokens, settings, clock }: Needs): void {
  http.post(
    '/seckill/line',
    { config, schema: { summary: 'Join the waitlist, or enter the draw', body: JoinInput, response: { 200: Place } } },
    async ({ body: { saleId, skus, quantity = 1, channel = '' }, buyer, headers }, reply) => {
      const sale = await catalog.visible(saleId);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      if (!sale.terms.waitlist && sale.draw === undefined) return sendProblem(reply, 'no_line');
      const now = clock.now();
      const placeRequest = {
        id: tokens.newId(now),
        buyerId: buyer.id,
        skus,
        quantity,
        channel,
        trace: traceFrom(headers.traceparent),
      };
      const outcome = await lines.join(saleId, {
        type: 'join',
        placeRequest,
        ...checkBuyer(sale, buyer, settings.current.paused, now),
      });
      return isRefusal(outcome) ? sendRefusal(reply, outcome) : placeView(sale, outcome, now);
    },
  );

  http.get(
    '/seckill/line',
    { config, schema: { ...OF_SALE, summary: "Read the buyer's place" } },
    async ({ query: { saleId }, buyer }, reply) => {
      reply.header('cache-control', 'no-store');
      const sale = await catalog.visible(saleId);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const placed = await lines.read(saleId, buyer.id);
      return placed ? placeView(sale, placed, clock.now()) : sendProblem(reply, 'not_in_line');
    },
  );

  http.delete(
    '/seckill/line',
    { config, schema: { ...OF_SALE, summary: 'Leave the line' } },
    async ({ query: { saleId }, buyer }, reply) => {
      const sale = await catalog.visible(saleId);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const outcome = await committer.submit(saleId, { type: 'leave', buyerId: buyer.id });
      return isRefusal(outcome) ? sendRefusal(reply, outcome) : placeView(sale, outcome, clock.now());
    },
  );
}

function placeView(sale: Sale, { place, position }: Placed, now: number): Place {
  const { id, quantity } = place;
  const skus = [...place.skus];
  const status = statusOf(sale, place, now);
  const undrawn = place.status === 'CLOSED' ? drawCalledOff(sale) : place.status === 'WAITING' && place.turn === null;
  const entered = sale.draw && (place.drawn !== null || undrawn);
  return {
    id,
    saleId: sale.id,
    skus,
    quantity,
    status,
    position: status === 'WAITING' || status === 'WON' ? (position ?? null) : null,
    joinedAt: formatTime(place.joinedAt),
    receipt:
      entered && sale.draw
        ? { saleId: sale.id, seedHash: sale.draw.seedHash, ticket: ticketOf(id), skus, quantity }
        : undefined,
  };
}

function statusOf(sale: Sale, place: Placed['place'], now: number): Place['status'] {
  if (place.status !== 'WAITING') return place.status;
  const endsAt = endOf(sale);
  // Ranks are written a step at a time, and shown only once all are.
  if (place.turn === null || (place.drawn !== null && awaitsDraw(sale))) {
    return drawCalledOff(sale) && now >= endsAt ? 'CLOSED' : 'ENTERED';
  }
  if (place.won !== null) return 'WON';
  return now >= endsAt ? 'CLOSED' : 'WAITING';
}
