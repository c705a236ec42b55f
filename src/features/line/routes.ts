import Type from 'typebox';
import { SaleId } from '../../api/common.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { checkBuyer, checkCodeOnly, explained, personsOf } from '../../checkout/buyer.ts';
import type { Entrance } from '../../checkout/entrance.ts';
import type { Tokens } from '../../checkout/tokens.ts';
import type { Blocking } from '../../http/identity/blocking.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import type { Http } from '../../http/routing.ts';
import type { Submitter } from '../../ledger/commit/committer.ts';
import { networkOf } from '../../platform/addresses.ts';
import type { Clock } from '../../platform/clock.ts';
import { traceFrom } from '../../platform/telemetry/trace.ts';
import { isRefusal } from '../../sale/commands.ts';
import type { DrawSigner } from '../draw/signer.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import type { Lines } from './lines.ts';
import { JoinInput, Place } from './schemas.ts';
import { placeView } from './views.ts';

interface Needs {
  catalog: Catalog;
  lines: Lines;
  committer: Submitter;
  tokens: Tokens;
  blocking: Blocking;
  entrance: Entrance;
  settings: LiveSettings;
  clock: Clock;
  signer: DrawSigner;
}

const config = { limitedAs: 'line' } as const;
const OF_SALE = { querystring: Type.Object({ saleId: SaleId }), response: { 200: Place } };

export function lineRoutes(http: Http, needs: Needs): void {
  const { catalog, lines, committer, tokens, entrance, settings, clock, signer } = needs;
  http.post(
    '/seckill/line',
    { config, schema: { summary: 'Join the waitlist, or enter the draw', body: JoinInput, response: { 200: Place } } },
    async ({ body: { saleId, skus, quantity = 1, channel = '', pass }, buyer, headers, raw }, reply) => {
      const sale = await catalog.visible(saleId);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      if (!sale.terms.waitlist && sale.draw === undefined) return sendProblem(reply, 'no_line');
      const grants = await entrance.check(sale, buyer, pass);
      if (isRefusal(grants)) return sendRefusal(reply, grants);
      const now = clock.now();
      const placeRequest = {
        id: tokens.newId(now),
        buyerId: buyer.id,
        persons: personsOf(sale, buyer, tokens),
        skus,
        quantity,
        channel,
        trace: traceFrom(headers.traceparent),
        network: networkName(saleId, needs.blocking.addressOf(raw), tokens),
      };
      const needsCode = checkCodeOnly(
        sale,
        skus.map((sku) => ({ sku })),
        grants,
      );
      const outcome = await lines.join(saleId, {
        type: 'join',
        placeRequest,
        ...checkBuyer(sale, buyer, settings.current.paused, now, grants),
        // As a veto, so that a join that is sent again still finds its place.
        ...(needsCode && { veto: 'not_eligible' }),
      });
      if (needsCode && isRefusal(outcome) && outcome.refused === 'not_eligible') return sendRefusal(reply, needsCode);
      if (isRefusal(outcome)) return sendRefusal(reply, explained(outcome, sale, buyer));
      return placeView(sale, outcome, now, signer);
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
      return placed ? placeView(sale, placed, clock.now(), signer) : sendProblem(reply, 'not_in_line');
    },
  );

  http.delete(
    '/seckill/line',
    { config, schema: { ...OF_SALE, summary: 'Leave the line' } },
    async ({ query: { saleId }, buyer }, reply) => {
      const sale = await catalog.visible(saleId);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const outcome = await committer.submit(saleId, { type: 'leave', buyerId: buyer.id });
      return isRefusal(outcome) ? sendRefusal(reply, outcome) : placeView(sale, outcome, clock.now(), signer);
    },
  );
}

/** The address itself is never stored. The sale's id is hashed too, so no name links two sales. */
function networkName(saleId: string, address: string | undefined, tokens: Tokens): string | undefined {
  const network = address && networkOf(address);
  return (
    network && Buffer.from(tokens.keyedHash('a network', `${saleId}\n${network}`), 'base64url').toString('hex', 0, 8)
  );
}
