import Type from 'typebox';
import { OneOf } from '../../api/common.ts';
import type { Gate } from '../../gate/gate.ts';
import type { Watcher } from '../../journal/watcher.ts';
import { MAX_SILENCE_MS } from '../../journal/watcher.ts';
import { sendProblem } from '../problems.ts';
import type { Http } from '../routing.ts';

const Ready = Type.Object({ status: OneOf(['ready']), redis: OneOf(['up', 'down', 'not configured']) });

export function healthRoutes(http: Http, { watcher, gate }: { watcher: Watcher; gate: Gate | undefined }): void {
  http.get(
    '/healthz',
    { schema: { summary: 'Whether the process is alive', response: { 200: Type.Object({ status: OneOf(['ok']) }) } } },
    () => ({ status: 'ok' as const }),
  );

  // Redis does not count, because the direct path sells without it.
  http.get(
    '/readyz',
    { schema: { summary: 'Whether the instance can reach the ledger', response: { 200: Ready } } },
    async (_request, reply) => {
      if (watcher.silenceMs > MAX_SILENCE_MS)
        return sendProblem(reply, 'busy', { detail: 'The database is not answering.' });
      return { status: 'ready', redis: gate ? (gate.reachable ? 'up' : 'down') : 'not configured' } as const;
    },
  );
}
