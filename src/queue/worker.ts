import { setMaxListeners } from 'node:events';
import { admissionTimeOf } from '../formats/request.ts';
import { BusyError } from '../platform/errors.ts';
import { loop, pause, type Running } from '../platform/loop.ts';
import type { OrderQueue } from './queue.ts';
import { type SettleNeeds, settle } from './settle.ts';

const CHECK_EVERY_MS = 100;

/**
 * Turns admitted requests into orders. The committer batches them and bounds the transactions. While this process
 * cannot commit, it leaves the queue to the workers that can.
 */
export function startWorker(queue: OrderQueue, needs: SettleNeeds): Running {
  const { database, log } = needs;
  const canCommit = (): boolean => database.state === 'up' && !database.link.silent;
  return loop('worker', CHECK_EVERY_MS, log, async (stopping) => {
    if (!canCommit()) return;
    const consumer = consume(queue, needs);
    while (!stopping.aborted && canCommit()) await pause(CHECK_EVERY_MS, stopping);
    if (!stopping.aborted) {
      log.warn('the worker cannot commit, so it gives back its messages and takes no more until it can');
      consumer.giveBack();
    }
    await consumer.stop();
  });
}

function consume(queue: OrderQueue, needs: SettleNeeds): Running & { giveBack(): void } {
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const held = new Set<(reason: Error) => void>();
  let givenBack: BusyError | undefined;
  const consuming = queue.consume(async ({ id, saleId, requests }) => {
    if (givenBack) throw givenBack;
    try {
      await new Promise<void>((resolve, reject) => {
        held.add(reject);
        settle(needs, saleId, requests, stopping.signal)
          .then(resolve, reject)
          .finally(() => held.delete(reject));
      });
    } catch (err) {
      if (err !== givenBack)
        needs.log.warn({ err, saleId, requests: requests.length }, 'a message was not committed and will come again');
      throw err;
    }
    needs.metrics.timeToOrder.observe('queue', Math.max(needs.clock.now() - admissionTimeOf(id), 0), requests.length);
  });
  return {
    // A commit that is under way may still succeed. That is harmless, because a request has only one result.
    giveBack: () => {
      givenBack = new BusyError('this worker cannot commit');
      for (const reject of held) reject(givenBack);
    },
    // Requests that can be committed at once still are. Those that need a retry are left for the next worker.
    stop: () => {
      stopping.abort();
      return consuming.stop();
    },
  };
}
