// What an operator does after the database has lost commits: "After a restore" in docs/runbook.md.
import { toldOrders } from '../checker/loss.ts';
import { readRows } from '../checker/read.ts';
import type { Stage } from '../stage/stage.ts';
import { until } from '../until.ts';
import type { Scene } from './fault.ts';

const PATH = '/admin/quarantine';

interface Entry {
  id: string;
  status: string;
}

export async function followRunbook(scene: Scene): Promise<void> {
  const { stage, saleId, traffic, notes } = scene;
  const isActive = async (): Promise<boolean> => (await stage.operate<{ active: boolean }>('GET', PATH)).active;
  // Without a quarantine there is nothing to do, and the checker reports that.
  if (await until('the quarantine', isActive).catch(() => true)) return;
  const from = Date.now();
  await until('a buyer to be told of it', () => traffic.since(from).some(({ reply }) => reply.code === 'paused'));
  // Until it is rebuilt, the gate may tell more buyers of lost orders.
  await until('the gate to follow the new ledger', async () => {
    const [sale] = await stage.ledger.query<{ id: string }>(
      'select head_id as id from spillway_sales where id = $1',
      saleId,
    );
    return (await stage.stack.client.hget(stage.keys.sale(saleId).state, 'id')) === sale?.id;
  });

  // One page holds all that a drill can lose.
  const { orders: fromRedis } = await stage.operate<{ orders: Entry[] }>('GET', `${PATH}/orders?limit=1000`);
  await enter(stage, fromRedis);
  const claimsOf = (buyerId: string): object => ({ phone: traffic.phones[buyerId] });
  const told = toldOrders(traffic).map((order) => ({ ...order, saleId, claims: claimsOf(order.buyerId) }));
  const all = [...fromRedis, ...told];
  if ((await enter(stage, all)).length > 0) {
    // The records are what buyers heard, and nobody hears of every expiry. So an order that seems unpaid may hold a unit
    // that went to someone else. Its second to pay is over, and the operator enters it as expired.
    const inLedger = (await readRows(stage, saleId)).orders
      .filter(({ status }) => status === 'UNPAID')
      .map(({ id, buyer_id, lines, status }) => ({ id, saleId, buyerId: buyer_id, lines, status }));
    const expire = (order: Entry): Entry => (order.status === 'UNPAID' ? { ...order, status: 'EXPIRED' } : order);
    const refused = await enter(stage, [...inLedger, ...all].map(expire));
    if (refused.length > 0) throw new Error(`Lost orders could not be entered: ${JSON.stringify(refused)}`);
  }
  notes.closed = { from, to: Date.now() };
  await stage.operate('DELETE', PATH);
}

/** Returns those that were refused. */
async function enter(stage: Stage, orders: Entry[]): Promise<unknown[]> {
  return (await stage.operate<{ refused: unknown[] }>('POST', `${PATH}/orders`, { orders })).refused;
}
