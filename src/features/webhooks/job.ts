import { randomUUID } from 'node:crypto';
import { bulkhead } from 'cockatiel';
import { loop, type Running } from '../../platform/loop.ts';
import type { Context } from './context.ts';
import { Dispatcher } from './dispatcher.ts';

/** Sends the journals' events to the shop's endpoints. */
export function startWebhooks(needs: Omit<Context, 'owner' | 'inTurn'>): Running {
  // The queue needs no bound of its own: each webhook has at most four writes waiting.
  const writes = bulkhead(1, Number.POSITIVE_INFINITY);
  const dispatcher = new Dispatcher({ ...needs, owner: randomUUID(), inTurn: (write) => writes.execute(write) });
  const ticking = loop('webhooks', 1_000, needs.log, () => dispatcher.tick());
  return {
    stop: async () => {
      await ticking.stop();
      await dispatcher.stop();
    },
  };
}
