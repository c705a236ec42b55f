// The promises about lost commits: a quarantine comes exactly when there are some, and no unit is sold a second time.
import type { Line } from '../../src/tools/crowd/record.ts';
import { type Breach, type Evidence, textOf, type Witnessed } from './evidence.ts';

export interface ToldOrder {
  id: string;
  buyerId: string;
  lines: Line[];
  status: string;
  version?: number;
  payments?: unknown;
}

/** Each order that a buyer or the shop heard of, in the latest state that anyone heard. A payment outranks all else. */
export function toldOrders({ answers, pushed }: Pick<Witnessed, 'answers' | 'pushed'>): ToldOrder[] {
  const told = new Map<string, ToldOrder>();
  const rank = ({ status, version = 0 }: ToldOrder): number => (status === 'PAID' ? Number.MAX_SAFE_INTEGER : version);
  for (const { buyerId, reply } of answers) {
    // A place that was served has the id of its order.
    const { id, status, skus = [], quantity = 0 } = reply;
    if (status === 'SERVED' && id)
      told.set(id, { id, buyerId, lines: skus.map((sku) => ({ sku, quantity })), status: 'UNPAID' });
  }
  for (const { buyerId, reply } of [...answers.filter(({ step }) => step !== 'page'), ...pushed]) {
    const { id, lines, status, version, payments } = reply.order ?? reply;
    if (version === undefined) continue;
    const order = { id, buyerId, lines, status, version, payments } as ToldOrder;
    const known = told.get(order.id);
    if (known === undefined || rank(order) > rank(known)) told.set(order.id, order);
  }
  return [...told.values()];
}

export function* checkQuarantine({ quarantine, harms }: Evidence): Generator<Breach> {
  const lost = harms.includes('ledger lost');
  if (lost && quarantine === 'none') yield { promise: 'never oversold', detail: 'lost commits began no quarantine' };
  if (!lost && quarantine !== 'none') yield { promise: 'stays up', detail: 'a quarantine began, and nothing was lost' };
  if (lost && quarantine === 'active') yield { promise: 'stays up', detail: 'the ledger is still in quarantine' };
}

/** Every order that was ever confirmed must be in the rows. The stock check then shows that none was sold twice. */
export function* checkRestored(evidence: Evidence): Generator<Breach> {
  const { restored, orders } = evidence;
  if (restored === undefined) return;
  const rows = new Map(orders.map((order) => [order.id, order]));
  for (const id of restored.ids) {
    if (!rows.has(id)) yield { promise: 'no false answer', detail: `${id} was in the backup, and is gone` };
  }
  for (const { id, buyerId, lines, status } of toldOrders(evidence)) {
    const row = rows.get(id);
    const same = row?.buyer_id === buyerId && textOf(row.lines) === textOf(lines);
    if (!same || row.status === 'FAILED' || (status === 'PAID' && row.status !== 'PAID'))
      yield { promise: 'never oversold', detail: `sold twice: ${id} was ${status}, and is ${row?.status ?? 'gone'}` };
  }
  const { closed } = restored;
  for (const { id, created_at, detail } of orders) {
    const entered = detail?.steps?.some(({ type }) => type === 'order.reentered');
    if (closed && !entered && created_at > closed.from && created_at < closed.to)
      yield { promise: 'never oversold', detail: `${id} was decided during the quarantine` };
  }
}
