import { LRUCache } from 'lru-cache';
import Type from 'typebox';
import { IdParams } from '../../api/common.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { Downloads } from '../../http/download.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import { readProofPart } from './store.ts';

const MAX_DOWNLOADS = 256;
/** When all places are taken, a reader who has read nothing for this long loses theirs. */
const STALLED_AFTER_MS = 2_000;
const CACHE_BYTES = 32 * 1_024 * 1_024;

export function proofRoute(http: Http, { catalog, database }: { catalog: Catalog; database: Database }): void {
  const downloads = new Downloads(MAX_DOWNLOADS, STALLED_AFTER_MS);
  // After a draw many entrants want the same file. An empty part is the end.
  const parts = new LRUCache<string, Buffer, { saleId: string; part: number }>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (body) => body.length + 100,
    ttl: 60_000,
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _stale, { context }) =>
      Buffer.from((await readProofPart(database, context.saleId, context.part)) ?? ''),
  });
  async function* proofOf(saleId: string, seedHash: string): AsyncGenerator<Buffer> {
    for (let part = 0; ; part++) {
      const body = await parts.forceFetch(`${seedHash} ${part}`, { context: { saleId, part } });
      if (body.length === 0) return;
      yield body;
    }
  }

  http.get(
    '/seckill/sales/:id/draw',
    {
      exposeHeadRoute: false,
      schema: {
        summary: "Download a draw's proof",
        params: IdParams,
        response: {
          200: { description: 'JSON lines', content: { 'application/x-ndjson': { schema: Type.Unknown() } } },
        },
      },
    },
    async ({ params: { id } }, reply) => {
      const sale = couldExist(id) ? await catalog.visible(id) : undefined;
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      if (sale.draw?.stage !== 'drawn') return sendProblem(reply, 'not_drawn');
      const file = downloads.start(reply.raw, proofOf(id, sale.draw.seedHash));
      if (file === undefined) return sendProblem(reply, 'busy');
      // A draw that nobody entered can be held again, with another proof.
      const caching = sale.line.lastTurn > 0 ? 'public, max-age=3600' : 'no-cache';
      return reply
        .type('application/x-ndjson; charset=utf-8')
        .header('content-disposition', `attachment; filename="${id}-draw.jsonl"`)
        .header('cache-control', caching)
        .send(file);
    },
  );
}
