import type { Sample } from './compare.ts';
import { microsEach, type Programs, watchCpu } from './cpu.ts';
import { type Shop, waitForCount } from './shop.ts';
import { type Burst, type BuyerRequest, sendOnce } from './wrk.ts';

export const ACCEPTED = ['202 PROCESSING', '200 SUCCESS'];
export const MINTED_NOTE =
  "Spillway's tokens are minted by the benchmark with the engine's key, rather than fetched. It checks each JWT and token in full either way.";

export interface Tally {
  accepted: number;
  busy: number;
  /** Those that were `busy`, and those over a rate. */
  shed: number;
}

/** Throws on any answer that is neither right nor a refusal for load. */
export function tally(answers: Burst['answers'], sent: number, right: string[]): Tally {
  const count = (kinds: string[]) => kinds.reduce((sum, kind) => sum + (answers[kind] ?? 0), 0);
  const [accepted, busy, shed] = [count(right), count(['503 busy']), count(['503 busy', '429 rate_limited'])];
  if (accepted === 0 || accepted + shed !== sent) throw new Error(`Wrong answers: ${JSON.stringify(answers)}`);
  return { accepted, busy, shed };
}

export async function burst(url: string, requests: BuyerRequest[], right: string[]): Promise<Burst & Tally> {
  const sent = await sendOnce(url, requests);
  return { ...sent, ...tally(sent.answers, requests.length, right) };
}

/** From the first request to the last answer. */
export async function timeAnswers(
  { url, programs }: { url: string; programs: Programs },
  requests: BuyerRequest[],
  right: string,
): Promise<Sample> {
  const usedCpu = watchCpu(programs);
  const { accepted, shed, seconds, cpuMs } = await burst(url, requests, [right]);
  return { perSecond: accepted / seconds, shed, cpu: microsEach({ ...usedCpu(), wrk: cpuMs }, requests.length) };
}

/** From the first request to the last commit, with an audit after it. There must be stock for every purchase. */
export async function timeOrders(
  shop: Shop,
  purchases: BuyerRequest[],
  ledger: { count(): Promise<number>; audit(): Promise<void> },
): Promise<Sample> {
  const before = await ledger.count();
  const usedCpu = watchCpu(shop.programs);
  const sent = await burst(shop.url, purchases, ACCEPTED);
  await waitForCount('Orders', ledger.count, before + sent.accepted);
  const seconds = (Date.now() - sent.startedAtMs) / 1000;
  const cpu = microsEach({ ...usedCpu(), wrk: sent.cpuMs }, purchases.length);

  await ledger.audit();
  checkOrders((await ledger.count()) - before, sent);
  return { perSecond: sent.accepted / seconds, admittedPerSecond: sent.accepted / sent.seconds, shed: sent.shed, cpu };
}

/** A `busy` answer leaves the outcome open, so it may have become an order. It is never counted as one. */
export function checkOrders(committed: number, { accepted, busy }: Tally): void {
  if (committed < accepted || committed > accepted + busy) {
    throw new Error(`${committed} orders for ${accepted} accepted purchases and ${busy} that were busy`);
  }
}

/** Sells to new buyers in a sale that is open. */
export async function sell(shop: Shop, saleId: string, buyers: number): Promise<Sample> {
  return timeOrders(shop, await shop.preparePurchases(saleId, buyers), ledgerOf(shop, saleId));
}

export function ledgerOf(shop: Shop, saleId: string) {
  return { count: () => shop.countOrders(saleId), audit: () => shop.audit(saleId) };
}

/** There are as many units as buyers, so the only right answer is an order. */
export async function sellOut(shop: Shop, buyers: number): Promise<Sample> {
  return sell(shop, await shop.openSale(buyers), buyers);
}

export async function openSoldOut(shop: Shop): Promise<string> {
  const saleId = await shop.openSale(1);
  await sell(shop, saleId, 1);
  return saleId;
}

/** Times the refusal of new buyers in a sale from `openSoldOut`. */
export async function turnAway(shop: Shop, saleId: string, buyers: number): Promise<Sample> {
  const sample = await timeAnswers(shop, await shop.preparePurchases(saleId, buyers), '409 sold_out');
  await shop.audit(saleId);
  checkOrders(await shop.countOrders(saleId), { accepted: 1, busy: 0, shed: 0 });
  return sample;
}
