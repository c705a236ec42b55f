import { detailOf } from '../../formats/rows.ts';
import { insertRows, updateRows } from '../../platform/sql/bulk.ts';
import type { Value } from '../../platform/sql/dialect.ts';
import type { Changes } from '../../sale/draft.ts';
import type { ResultRecord } from '../../sale/model.ts';
import type { Scope } from '../scope.ts';
import type { Loaded } from './load.ts';

const CHANGING = {
  status: 'key',
  version: 'integer',
  refunded_quantity: 'integer',
  written_off: 'integer',
  pay_by: 'integer',
  expires_at: 'integer',
  detail: 'text',
} as const;

const NEW = {
  id: 'key',
  sale_id: 'key',
  number: 'integer',
  buyer_id: 'key',
  sku: 'key',
  quantity: 'integer',
  unit_price: 'integer',
  currency: 'key',
  channel: 'key',
  trace: 'key',
  created_at: 'integer',
  ...CHANGING,
} as const;

const CHANGED = { id: 'key', old_status: 'key', old_version: 'integer', ...CHANGING } as const;

function changing(result: ResultRecord): Value[] {
  if (result.status === 'FAILED') return [result.status, 1, 0, 0, 0, null, detailOf(result)];
  const { status, version, refundedQuantity, writtenOff, payBy, expiresAt } = result;
  return [
    status,
    version,
    refundedQuantity,
    writtenOff,
    payBy,
    status === 'UNPAID' ? expiresAt : null,
    detailOf(result),
  ];
}

/** A second result for one request breaks the primary key. */
export async function writeOrders(scope: Scope, { state, saleRow }: Loaded, changes: Changes): Promise<void> {
  const added: Value[][] = [];
  const changed: Value[][] = [];
  for (const result of changes.results.values()) {
    const { id, buyerId, sku, quantity, channel, trace, createdAt } = result;
    const before = state.results.get(id);
    if (before === undefined) {
      const number = (saleRow?.results ?? 0) + added.length + 1;
      const price = result.status === 'FAILED' ? 0 : result.unitPrice;
      const currency = result.status === 'FAILED' ? '' : result.currency;
      // biome-ignore format: one line, to be read against NEW
      added.push([id, scope.saleId, number, buyerId, sku, quantity, price, currency, channel, trace, createdAt, ...changing(result)]);
    } else {
      changed.push([id, before.status, before.status === 'FAILED' ? 1 : before.version, ...changing(result)]);
    }
  }
  await insertRows(scope, 'spillway_orders', { columns: NEW, values: added });
  await updateRows(
    scope,
    'spillway_orders',
    { columns: CHANGED, values: changed },
    {
      copy: Object.keys(CHANGING),
      where: "t.status = v.old_status and t.version = v.old_version and v.old_status <> 'FAILED'",
    },
  );
}

const PAYMENT = {
  id: 'key',
  payment_id: 'key',
  order_id: 'key',
  sale_id: 'key',
  amount: 'integer',
  applied: 'integer',
} as const;

export async function writePayments(scope: Scope, { state }: Loaded, changes: Changes): Promise<void> {
  const added: Value[][] = [];
  const changed: Value[][] = [];
  for (const result of changes.results.values()) {
    if (result.status === 'FAILED') continue;
    const before = state.results.get(result.id);
    for (const payment of result.payments) {
      const { paymentId, amount, applied } = payment;
      const earlier =
        before?.status === 'FAILED' ? undefined : before?.payments.find((each) => each.paymentId === paymentId);
      if (earlier?.amount === amount && earlier.applied === applied) continue;
      (earlier ? changed : added).push([
        `${result.id}:${paymentId}`,
        paymentId,
        result.id,
        scope.saleId,
        amount,
        Number(applied),
      ]);
    }
  }
  await insertRows(scope, 'spillway_payments', { columns: PAYMENT, values: added });
  const change = { copy: ['amount', 'applied'], where: 't.applied = 0' };
  await updateRows(scope, 'spillway_payments', { columns: PAYMENT, values: changed }, change);
}
