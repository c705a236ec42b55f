import { randomInt } from 'node:crypto';
import { createSigner } from 'fast-jwt';
import Type from 'typebox';
import { Exact, SaleId } from '../../api/common.ts';
import type { App } from '../../app/app.ts';
import { ApiKeys } from '../../features/keys/api-keys.ts';
import { requireAdmin } from '../../features/keys/require-key.ts';
import { sendProblem } from '../../http/problems.ts';
import type { Http } from '../../http/routing.ts';
import { readStockedSale } from '../../ledger/sales.ts';
import { runCrowd } from '../crowd/crowd.ts';

const BUYERS = 3_000;
const PER_SECOND = 200;
/** Every seventh arrival is one of the first few buyers, back for more, so that the limits have something to do. */
const GREEDY = { every: 7, buyers: 40 };
const LOGIN_LIFETIME_MS = 600_000;

const Status = Type.Object({ running: Type.Boolean(), buyers: Type.Integer() });

/** Lets the console send one simulated crowd at a time through this process's own API. */
export function addCrowd({ http, stores, log }: App, adminKey: string, jwtSecret: string): void {
  const sign = createSigner({ key: jwtSecret, algorithm: 'HS256', expiresIn: LOGIN_LIFETIME_MS });
  const stopping = new AbortController();
  let running = false;

  const send = (saleId: string, skus: string[]): Promise<number> => {
    const url = http.listeningOrigin;
    const seed = randomInt(2 ** 32);
    const nameOf = (buyer: number): number => (buyer % GREEDY.every === 0 ? buyer % GREEDY.buyers : buyer);
    return runCrowd({
      saleId,
      gateways: [url],
      checkout: { url, key: adminKey },
      buyers: BUYERS,
      perSecond: PER_SECOND,
      seed,
      jwtOf: (buyer) => sign({ sub: `crowd-${seed.toString(36)}-${nameOf(buyer)}` }),
      selectionOf: (_buyer, random) => [{ sku: skus[Math.floor(random() * skus.length)] as string, quantity: 1 }],
      habits: { pay: 0.7, cancel: 0.2 },
      pace: { thinkMs: 8_000, patienceMs: 20_000 },
      connections: 64,
      // The funnel is the record.
      recorder: { answer() {}, departure() {} },
      signal: stopping.signal,
    });
  };

  http.addHook('preClose', async () => stopping.abort());
  http.register(async (scope: Http) => {
    requireAdmin(scope, adminKey, new ApiKeys(stores.database));
    scope.get('/demo/crowd', { schema: { hide: true, response: { 200: Status } } }, () => ({
      running,
      buyers: BUYERS,
    }));
    scope.post(
      '/demo/crowd',
      { schema: { hide: true, body: Exact({ saleId: SaleId }), response: { 202: Status } } },
      async ({ body: { saleId } }, reply) => {
        const sale = await readStockedSale(stores.database, saleId);
        if (sale === undefined) return sendProblem(reply, 'unknown_sale');
        if (running)
          return sendProblem(reply, 'invalid_state', { detail: 'A crowd is under way. Wait for it to leave.' });
        running = true;
        const skus = sale.items.map((item) => item.terms.sku);
        send(saleId, skus)
          .catch((err: unknown) => log.error({ err, saleId }, 'the simulated crowd failed'))
          .finally(() => {
            running = false;
          });
        return reply.code(202).send({ running, buyers: BUYERS });
      },
    );
  });
}
