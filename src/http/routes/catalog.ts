import type { FastifyReply } from 'fastify';
import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, readCursor, Time } from '../../api/common.ts';
import { PublicSalePage, SaleQuery, toSelection } from '../../api/sale-lists.ts';
import { PublicSale } from '../../api/sales.ts';
import { formatTime } from '../../api/strings.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { PauseSetting, SalePage, SalePages } from '../../catalog/pages.ts';
import { parseSaleCursor, saleCursor } from '../../formats/cursors.ts';
import type { Clock } from '../../platform/clock.ts';
import type { ListPosition } from '../../sale/listing.ts';
import { bulkTurn, sendJsonParts } from '../download.ts';
import { sendProblem } from '../problems.ts';
import { couldExist, type Http } from '../routing.ts';

export const CACHEABLE = 'public, max-age=1';
/** A list ends early once it is this long, so that no call without a login can ask for much work. */
const LIST_BYTES = 1_024 * 1_024;
/** A long list is put together in steps of this many sales, and other requests are served in between. */
const SALES_PER_STEP = 25;
const LIST_START = Buffer.from('{"sales":[');
const COMMA = Buffer.from(',');
/** A cache that revalidates keeps its old body, and the old `serverTime` in it. So a tag is good for two of these. */
const TAG_PERIOD_MS = 2_000;

export function catalogRoutes(
  http: Http,
  { catalog, pages, settings, clock }: { catalog: Catalog; pages: SalePages; settings: PauseSetting; clock: Clock },
): void {
  http.get(
    '/seckill/time',
    {
      schema: {
        summary: "Read the server's time, past any cache",
        response: { 200: Type.Object({ serverTime: Time }) },
      },
    },
    (_request, reply) => {
      reply.header('cache-control', 'no-store');
      return { serverTime: formatTime(clock.now()) };
    },
  );

  http.get(
    '/seckill/sales',
    {
      schema: {
        summary: 'List the public sales, until a day after their end',
        querystring: SaleQuery,
        response: { 200: PublicSalePage },
      },
    },
    async ({ query }, reply) => {
      const { sort, view, limit = DEFAULT_PAGE } = query;
      const selection = {
        ...toSelection(query),
        after: readCursor(query.cursor, (text) => parseSaleCursor(sort, text)),
      };
      const listed = (await catalog.listed()).select(selection, settings.current.paused, clock.now());
      const parts: Buffer[] = [LIST_START];
      let taken = 0;
      for (let bytes = 0; taken < Math.min(listed.length, limit) && bytes < LIST_BYTES; taken++) {
        if (taken > 0 && taken % SALES_PER_STEP === 0) await bulkTurn();
        const sale = await catalog.visible((listed[taken] as ListPosition).id);
        if (sale?.terms.visibility !== 'public') continue;
        const { state, body } = await pages.forList(sale, clock.now(), view === 'summary');
        // Its state may have changed since it was selected.
        if (selection.states?.includes(state) === false) continue;
        if (bytes > 0) parts.push(COMMA);
        parts.push(...body);
        for (const part of body) bytes += part.length;
      }
      const next = JSON.stringify(taken < listed.length ? saleCursor(sort, listed[taken - 1] as ListPosition) : null);
      return sendJsonParts(reply.header('cache-control', CACHEABLE), [...parts, Buffer.from(`],"next":${next}}`)]);
    },
  );

  http.get(
    '/seckill/sales/:id',
    { schema: { summary: 'Read a sale', params: IdParams, response: { 200: PublicSale } } },
    async ({ params: { id }, headers }, reply) => {
      const sale = couldExist(id) ? await catalog.visible(id) : undefined;
      // Left to itself a CDN keeps a 404 for minutes, and would go on hiding a sale that was published meanwhile.
      if (sale === undefined) return sendProblem(reply.header('cache-control', CACHEABLE), 'unknown_sale');
      const now = clock.now();
      return sendPage(reply, await pages.of(sale, now), headers['if-none-match'], now);
    },
  );
}

function sendPage(
  reply: FastifyReply,
  { body, digest, since }: SalePage,
  held: string | undefined,
  now: number,
): FastifyReply {
  reply.header('cache-control', CACHEABLE);
  for (const [tag, heldDigest, stamp] of held?.matchAll(/"([\w-]+)\.(\d+)"/g) ?? []) {
    if (heldDigest === digest && now - Number(stamp) < 2 * TAG_PERIOD_MS)
      return reply.code(304).header('etag', `W/${tag}`).send();
  }
  const stamp = now - ((now - since) % TAG_PERIOD_MS);
  return sendJsonParts(reply.header('etag', `W/"${digest}.${stamp}"`), body);
}
