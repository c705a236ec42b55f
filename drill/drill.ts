import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { seeded } from '../src/tools/crowd/random.ts';
import type { Selection } from '../src/tools/crowd/record.ts';
import { check } from './checker/check.ts';
import type { Breach, Evidence, OrderRow, Terms } from './checker/evidence.ts';
import { compareGate, readDeadLetters, readQuarantine, readRows } from './checker/read.ts';
import { freeUnits, itemsAtTheEnd } from './checker/stock.ts';
import type { Fault, Scene } from './faults/fault.ts';
import { resendAmongLosers, startFollowing } from './losers.ts';
import { FAULTS, type Plan } from './plan.ts';
import { HOUR_MS, SECOND_SLOT_AFTER_MS, termsOf } from './sale.ts';
import type { Stage } from './stage/stage.ts';
import { Traffic } from './traffic.ts';
import { DEADLINE_MS, until } from './until.ts';

/** Buyers keep coming for this long after the fault's end, to meet whatever has just come back. */
const TAIL_MS = 300;

export interface Outcome {
  breaches: Breach[];
  evidence: Evidence;
  /** From the fault's end until gate and ledger agreed, with nothing pending. */
  agreedMs: number;
  /** From the loss of Redis until the next sale. */
  resumedMs: number | undefined;
}

interface Options {
  /** How long to wait for gate and ledger to agree. */
  agreeWithinMs?: number;
  /** Faults that strike in place of the plan's. */
  faults?: Fault[];
}

/** One sale, one crowd, and the plan's faults. Rejects if a fault could not be made to strike or to end. */
export async function runDrill(stage: Stage, plan: Plan, options: Options = {}): Promise<Outcome> {
  const { agreeWithinMs = DEADLINE_MS } = options;
  const faults: Fault[] = options.faults ?? plan.faults.map((name) => FAULTS[name]);
  for (const fault of faults) await fault.setUp?.(stage);
  const saleId = `drill-${plan.seed}-${randomBytes(3).toString('hex')}`;
  const opened = Date.now();
  const terms = termsOf(opened);
  const define = (paymentWindowSeconds: number): Promise<unknown> =>
    stage.operate('PUT', `/admin/sales/${saleId}`, { ...terms, paymentWindowSeconds });
  for (const instance of stage.instances) instance.log = [];
  const breaker = { errorPercent: 20, openSeconds: plan.openSeconds };
  await stage.operate('PATCH', '/admin/settings', { breaker, gateRetentionSeconds: 0 });
  await define(1);
  await untilKnown(stage, saleId);
  await startFollowing(stage, saleId);

  const harms = faults.flatMap((fault) => fault.harms);
  // The drill's operator enters lost orders and payments again, but no reductions or refunds.
  const traffic = new Traffic(stage, saleId, plan.seed, harms.includes('ledger lost') ? 0 : 0.35);
  const random = seeded(plan.seed, 'faults');
  const scene: Scene = { stage, saleId, terms, traffic, harms, random, notes: { cutOff: [] } };
  let endedAt: number;
  try {
    endedAt = await inflict(scene, faults, plan);
  } catch (error) {
    void traffic.stop();
    throw error;
  }

  const leaving = sleep(TAIL_MS).then(() => traffic.stop());
  const disagreements = await agree(scene, agreeWithinMs);
  const agreedAt = Date.now();
  await leaving;
  if (disagreements.length === 0) {
    await sleep(Math.max(opened + SECOND_SLOT_AFTER_MS - Date.now(), 0));
    // From here on orders stay, so that the stock can run out.
    const closing = define(HOUR_MS / 1_000).then(() => sellOut(scene, agreeWithinMs));
    // A sale that cannot be sold out fails the drill, and the checker may still find out why.
    disagreements.push(...(await closing.catch((error: Error) => [error.message])));
  }

  const { answers, departures, pushed, probes, phones } = traffic;
  const evidence: Evidence = {
    ...{ answers, departures, pushed, probes, phones, terms, disagreements },
    ...(await readRows(stage, saleId)),
    harms,
    deadLetters: await readDeadLetters(stage, saleId),
    quarantine: await readQuarantine(stage, opened),
    restored: scene.notes.backup && { ids: scene.notes.backup, at: agreedAt, closed: scene.notes.closed },
  };
  const breaches = check(evidence);
  for (const { name, running } of stage.instances) {
    if (!running) breaches.push({ promise: 'stays up', detail: `${name} ended by itself` });
  }
  // A server would otherwise run out of connections after many black holes.
  for (const { sql, redis } of stage.instances.map(stage.proxiesOf))
    for (const proxy of [sql, redis]) proxy?.closeDead();
  if (breaches.length === 0) await stage.operate('POST', `/admin/sales/${saleId}/end`);
  return { breaches, evidence, agreedMs: agreedAt - endedAt, resumedMs: scene.notes.resumedMs };
}

/** Instances hear of a new sale within a tick, and of one made just after an outage once their breakers close. */
async function untilKnown(stage: Stage, saleId: string): Promise<void> {
  const bearer = stage.jwtOf(`${saleId}-scout`, { phone: 'scout' });
  const token = { method: 'POST', path: '/seckill/token', bearer, body: { saleId } } as const;
  await until('every instance to know the sale', async () => {
    const heard = await Promise.all([
      ...stage.gateways.map(({ url }) => stage.wire.send(url, token)),
      stage.wire.send(stage.pages.url, { method: 'GET', path: `/seckill/sales/${saleId}` }),
    ]);
    return heard.every(({ status }) => status === 200);
  });
}

/** Returns the time at which the last fault ended. */
async function inflict(scene: Scene, faults: Fault[], { leadMs, holdMs }: Plan): Promise<number> {
  const { stage, traffic } = scene;
  await sleep(leadMs);
  // A breaker that the last drill left open would hide a fault in Redis.
  await until('both gateways to sell through the gate', () =>
    stage.fronts.every(({ url }) => traffic.answers.some(({ origin, status }) => origin === url && status === 202)),
  );
  for (const fault of faults) await fault.prepare?.(scene);
  const ends: (() => unknown)[] = [];
  for (const fault of faults) ends.unshift(await fault.strike(scene));
  const struckAt = Date.now();
  await sleep(holdMs);
  const arrived = (): boolean => traffic.since(struckAt).some(({ step }) => step === 'token');
  await until('a buyer to arrive during the fault', arrived);
  for (const end of ends) await end();
  const endedAt = Date.now();
  for (const fault of faults) await fault.recover?.(scene);
  return endedAt;
}

/** Waits for gate and ledger to agree. Returns how they differed, if they never did. */
async function agree({ stage, saleId }: Scene, withinMs: number): Promise<string[]> {
  let differences = ['Redis or the database does not answer'];
  const same = async (): Promise<boolean> => {
    differences = await compareGate(stage, saleId);
    return differences.length === 0;
  };
  await until('agreement', same, withinMs).catch(() => {});
  return differences;
}

/** Asks for each unit that no order holds, once, and then for one more. The checker counts what was sold. */
async function sellOut(scene: Scene, withinMs: number): Promise<string[]> {
  const { stage, saleId, terms, traffic } = scene;
  const unsettled = `select 1 from spillway_orders where sale_id = $1 and expires_at < created_at + ${HOUR_MS}
    union all select 1 from spillway_items where sale_id = $1 and kept + recalled > 0`;
  const settled = async (): Promise<boolean> => (await stage.ledger.query(unsettled, saleId)).length === 0;
  const stuck = await until('unpaid and kept units to return', settled, withinMs).catch((error: Error) => error);
  if (stuck) return [stuck.message];
  const differences = await agree(scene, withinMs);
  if (differences.length > 0) return differences;

  const { orders } = await readRows(stage, saleId);
  await traffic.send('closing', whatIsLeft(terms, orders));
  await traffic.send(
    'late',
    terms.items.map(({ sku }) => [{ sku, quantity: 1 }]),
  );
  const atTheEnd = await agree(scene, withinMs);
  return atTheEnd.length > 0 ? atTheEnd : resendAmongLosers(scene);
}

/** Purchases that all fit, and together take every unit. */
function whatIsLeft(terms: Terms, orders: OrderRow[]): Selection[] {
  const selections: Selection[] = [];
  const holding: Pick<OrderRow, 'status' | 'lines'>[] = [...orders];
  for (const { sku, limitPerBuyer = terms.limitPerBuyer } of itemsAtTheEnd(terms)) {
    for (let left = freeUnits(terms, holding, sku); left > 0; left -= limitPerBuyer) {
      const lines = [{ sku, quantity: Math.min(left, limitPerBuyer) }];
      selections.push(lines);
      holding.push({ status: 'UNPAID', lines });
    }
  }
  return selections;
}
