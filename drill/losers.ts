// Gateways refuse losers from memory only once a sale has had many. These steps give them that many.
import { LOSERS_TO_FOLLOW } from '../src/checkout/admission/from-memory.ts';
import type { Selection } from '../src/tools/crowd/record.ts';
import type { Heard } from '../src/tools/crowd/wire.ts';
import type { Scene } from './faults/fault.ts';
import type { Stage } from './stage/stage.ts';
import { until } from './until.ts';

/** The two slots are never open together. */
const NEVER_ON_SALE: Selection = ['early', 'regular'].map((sku) => ({ sku, quantity: 1 }));
const RESENDS = 5;

async function lose(
  stage: Stage,
  url: string,
  saleId: string,
  buyerId: string,
  lines: Selection,
  times: number,
): Promise<Heard[]> {
  const post = (path: string, body: object): Promise<Heard> =>
    stage.wire.send(url, { method: 'POST', path, bearer: stage.jwtOf(buyerId, { phone: buyerId }), body });
  const { token } = (await post('/seckill/token', { saleId })).reply;
  return Promise.all(Array.from({ length: times }, () => post('/seckill', { saleId, lines, token })));
}

/** Makes both gateways follow the sale, so that the fault meets their memory too. */
export async function startFollowing(stage: Stage, saleId: string): Promise<void> {
  await Promise.all(
    stage.gateways.map(({ url }) => lose(stage, url, saleId, `${saleId}-scout`, NEVER_ON_SALE, LOSERS_TO_FOLLOW)),
  );
}

async function soldOutFromMemory({ adminKey }: Stage, url: string): Promise<number> {
  const metrics = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${adminKey}` } });
  return Number(/^spillway_memory_refusals_total\{outcome="sold_out"\} (\d+)/m.exec(await metrics.text())?.[1]);
}

/**
 * For a sale that is sold out. Waits until each gateway refuses from memory, and has its last winners resend there
 * without `retry`. Returns what went wrong.
 */
export async function resendAmongLosers({ stage, saleId, traffic }: Scene): Promise<string[]> {
  const winners = traffic.answers.filter(({ step, buyerId }) => step === 'token' && buyerId.includes('-closing-'));
  const problems: string[] = [];
  let rounds = 0;
  const atGateway = async ({ url }: { url: string }): Promise<void> => {
    for (const { buyerId, selection, reply } of winners.filter(({ status }) => status === 200).slice(-RESENDS)) {
      // A buyer whose purchase was refused is the checker's business.
      if (!traffic.answers.some((said) => said.buyerId === buyerId && said.reply.status === 'SUCCESS')) continue;
      const before = await soldOutFromMemory(stage, url);
      await until('a gateway to refuse from memory', async () => {
        await lose(stage, url, saleId, `${saleId}-loser-${rounds++}`, selection, 5);
        return (await soldOutFromMemory(stage, url)) > before;
      });
      const bearer = stage.jwtOf(buyerId, { phone: traffic.phones[buyerId] });
      const body = { saleId, lines: selection, token: reply.token };
      const resent = (await stage.wire.send(url, { method: 'POST', path: '/seckill', bearer, body })).reply;
      if (resent.status !== 'SUCCESS')
        problems.push(`${buyerId} won, and its resend got ${resent.code ?? resent.status}`);
    }
  };
  await Promise.all(stage.gateways.map(atGateway));
  return problems;
}
