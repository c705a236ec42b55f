import { Readable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import Type from 'typebox';
import { IdParams } from '../../api/common.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { watchDownload } from '../../http/download.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import { readProofPart } from './store.ts';

const MAX_DOWNLOADS = 64;
const CACHE_CHARACTERS = 32 * 1_024 * 1_024;

export function proofRoute(http: Http, { catalog, database }: { catalog: Catalog; database: Database }): void {
  let running = 0;
  // After a draw many entrants want the same file. An empty part is the end.
  const parts = new LRUCache<string, string, { saleId: string; part: number }>({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (body) => body.length + 100,
    ttl: 60_000,
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _stale, { context }) =>
      (await readProofPart(database, context.saleId, context.part)) ?? '',
  });
  async function* proofOf(saleId: string): AsyncGenerator<string> {
    for (let part = 0; ; part++) {
      const body = await parts.forceFetch(`${saleId} ${part}`, { context: { saleId, part } });
      if (body === '') return;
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
    async ({ params: { id }, socket }, reply) => {
      const sale = couldExist(id) ? await catalog.visible(id) : undefined;
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      if (sale.draw?.stage !== 'drawn') return sendProblem(reply, 'not_drawn');
      if (running >= MAX_DOWNLOADS) return sendProblem(reply, 'busy');
      const file = Readable.from(proofOf(id), { objectMode: false });
      running++;
      file.once('close', () => running--);
      watchDownload(file, socket);
      return reply
        .type('application/x-ndjson; charset=utf-8')
        .header('content-disposition', `attachment; filename="${id}-draw.jsonl"`)
        .header('cache-control', 'public, max-age=3600')
        .send(file);
    },
  );
}
