import type { Engine } from '../engine/engine.ts';
import type { OrderQueue } from '../queue/queue.ts';
import type { Running } from '../support/loop.ts';

/** Turns admitted requests into orders. The committer batches them and bounds the transactions. */
export function startWorker(queue: OrderQueue, { committer, log }: Pick<Engine, 'committer' | 'log'>): Running {
  return queue.consume(async ({ saleId, requests }) => {
    try {
      await Promise.all(requests.map((request) => committer.submit(saleId, { type: 'buy', request, admitted: true })));
    } catch (err) {
      log.warn({ err, saleId, requests: requests.length }, 'a message was not committed and will come again');
      throw err;
    }
  });
}
