import { setMaxListeners } from 'node:events';
import { admissionTimeOf } from '../formats/request.ts';
import type { Running } from '../platform/loop.ts';
import type { OrderQueue } from './queue.ts';
import { type SettleNeeds, settle } from './settle.ts';

/** Turns admitted requests into orders. The committer batches them and bounds the transactions. */
export function startWorker(queue: OrderQueue, needs: SettleNeeds): Running {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const consuming = queue.consume(async ({ id, saleId, requests }) => {
    try {
      await settle(needs, saleId, requests, stopping.signal);
    } catch (err) {
      needs.log.warn({ err, saleId, requests: requests.length }, 'a message was not committed and will come again');
      throw err;
    }
    needs.metrics.timeToOrder.observe('queue', Math.max(needs.clock.now() - admissionTimeOf(id), 0), requests.length);
  });
  return {
    // Requests that can be committed at once still are. Those that need a retry are left for the next worker.
    stop: () => {
      stopping.abort();
      return consuming.stop();
    },
  };
}
