// A file of refunds. Rows with the same order and refund id are the lines of one refund.
import { formatMoney } from '../../api/money.ts';
import type { OrderDetail } from '../../api/orders.ts';
import { asFlag, asId, asText, type Cell } from '../../formats/table/cells.ts';
import { placed, quoted, refuse } from '../../formats/table/faults.ts';
import { asMoney, asWhole } from '../../formats/table/numbers.ts';
import { type FileOptions, headingKey, type Layout, type Row, readTable } from '../../formats/table/table.ts';
import { linesLeft, sumOf, unitsOf } from '../../sale/basket.ts';
import { isRefusal } from '../../sale/commands.ts';
import { REQUEST_ID_PATTERN } from '../../sale/ids.ts';
import type { RefundRecord } from '../../sale/model.ts';
import { workOutRefund } from '../../sale/refund.ts';

const LAYOUT: Layout = {
  columns: {
    orderId: ['order', '订单号', '订单ID'],
    refundId: ['refund', '退款单号', '退款ID'],
    sku: ['商品编码'],
    quantity: ['qty', 'units', '数量', '件数'],
    amount: ['refund amount', '金额', '退款金额'],
    currency: ['币种'],
    restock: ['重新上架'],
  },
  required: ['orderId', 'refundId'],
  maxRows: 50_000,
  other: (heading) => (/^(reason|原因|退款原因)$/.test(headingKey(heading)) ? null : undefined),
};

export interface RefundRow {
  row: Row;
  orderId: string;
  refundId: string;
  sku: string | undefined;
  quantity: number | undefined;
  /** It can be read only once the order's currency is known. */
  amount: Cell | undefined;
  currency: string | undefined;
  restock: boolean | undefined;
}

type Rows = [RefundRow, ...RefundRow[]];

export interface Choices {
  /** For the rows that do not say. */
  restock: boolean | undefined;
  allowFees: boolean;
}

function groupBy(rows: readonly RefundRow[], field: 'orderId' | 'refundId'): Rows[] {
  const groups = new Map<string, Rows>();
  for (const row of rows) {
    const group = groups.get(row[field]);
    if (group) group.push(row);
    else groups.set(row[field], [row]);
  }
  return [...groups.values()];
}

export function refuseAt({ row }: RefundRow, column: string, sentence: string): never {
  return refuse(() => sentence, row.placeOf(column));
}

function asOrderId(cell: Cell): string {
  const id = asText(cell).toLowerCase();
  if (new RegExp(REQUEST_ID_PATTERN).test(id)) return id;
  return refuse(() => `${quoted(cell.text)} must be the id of a Spillway order, which has 32 hex digits.`);
}

/** The rows of each order. */
export async function readRefundRows(bytes: Uint8Array, options: FileOptions): Promise<Rows[]> {
  const rows = await readTable(bytes, LAYOUT, options, (row): RefundRow => {
    const quantity = row.get('quantity', asWhole);
    if (quantity === 0) row.refuse('quantity', () => 'A refund must be for at least one unit.');
    return {
      row,
      orderId: row.get('orderId', asOrderId) ?? '',
      refundId: row.get('refundId', asId) ?? '',
      sku: row.get('sku', asId),
      quantity,
      amount: row.get('amount', (cell) => cell),
      currency: row.get('currency', asText)?.toUpperCase(),
      restock: row.get('restock', asFlag),
    };
  });
  return groupBy(rows, 'orderId');
}

/** The refunds that the order still lacks, and how many it has already. Throws a TableError if one cannot be made. */
export function planRefunds(
  stored: OrderDetail,
  rows: readonly RefundRow[],
  choices: Choices,
): { refunds: RefundRecord[]; known: number } {
  const plan = { refunds: [] as RefundRecord[], known: 0 };
  let order = stored;
  for (const group of groupBy(rows, 'refundId')) {
    checkGroup(group, order);
    if (isRecorded(group, order)) {
      plan.known++;
      continue;
    }
    const refund = refundOf(group, order, choices);
    plan.refunds.push(refund);
    const lines = order.lines.map((line) => {
      return { ...line, refundedQuantity: line.refundedQuantity + unitsOf(refund, line.sku) };
    });
    order = { ...order, lines, status: linesLeft({ lines }).length === 0 ? 'REFUNDED' : order.status };
  }
  return plan;
}

function checkGroup(group: Rows, { currency }: OrderDetail): void {
  const [first] = group;
  const skus = new Set<string | undefined>();
  for (const each of group) {
    if ((each.currency ?? currency) !== currency) refuseAt(each, 'currency', `The order is in ${currency}.`);
    const same = `Row ${first.row.number} has the same order and refund id`;
    if (each !== first && (skus.has(each.sku) || each.sku === undefined || first.sku === undefined)) {
      refuseAt(each, 'refundId', `${same}. Delete one row, or give each another sku.`);
    }
    if (each.restock !== first.restock) refuseAt(each, 'restock', `${same}, so it must say the same here.`);
    if (!each.amount !== !first.amount) refuseAt(each, 'amount', `${same}. Give each an amount, or neither.`);
    skus.add(each.sku);
  }
}

function amountIn(group: Rows, currency: string): number | undefined {
  if (group[0].amount === undefined) return undefined;
  return sumOf({ lines: group }, ({ row, amount }) =>
    amount ? placed(row.placeOf('amount'), () => asMoney(amount, currency)) : 0,
  );
}

/** The engine would answer a known id with success whatever came with it, and this row would be lost. */
function isRecorded(group: Rows, { timeline, currency }: OrderDetail): boolean {
  const step = timeline.find(({ refundId }) => refundId === group[0].refundId);
  if (step === undefined) return false;
  const { amount = 0, quantity = 0, lines } = step;
  const sameUnits = group.every((each) => {
    const recorded = lines && each.sku !== undefined ? unitsOf({ lines }, each.sku) : quantity;
    return recorded > 0 && (each.quantity ?? recorded) === recorded;
  });
  if (sameUnits && (amountIn(group, currency) ?? amount) === amount) return true;
  const was = `${formatMoney(amount, currency, 'en')} and a quantity of ${quantity}`;
  return refuseAt(group[0], 'refundId', `The order has a different refund with this id already, for ${was}.`);
}

function refundOf(group: Rows, order: OrderDetail, choices: Choices): RefundRecord {
  const [first] = group;
  const left = { lines: linesLeft(order) };
  // A line with nothing left is asked for one unit, so that it is refused.
  const lines = group.flatMap(({ sku, quantity }) =>
    sku === undefined ? [] : { sku, quantity: quantity ?? Math.max(unitsOf(left, sku), 1) },
  );
  const restock = first.restock ?? choices.restock;
  const units = lines.length > 0 ? { lines } : { quantity: first.quantity };
  const whole = workOutRefund(order, { refundId: first.refundId, restock: restock ?? false, ...units });
  if (isRefusal(whole)) {
    const atFault = group.find(({ sku }) => sku === whole.sku) ?? first;
    refuseAt(atFault, whole.field === 'lines' ? 'sku' : (whole.field ?? 'orderId'), whole.detail ?? whole.refused);
  }
  if (order.status === 'PAID' && restock === undefined) {
    refuseAt(first, 'restock', 'Say what becomes of the units: add --restock or --write-off, or a column restock.');
  }
  const amount = amountIn(group, order.currency) ?? whole.amount;
  const [given, paid] = [amount, whole.amount].map((each) => formatMoney(each, order.currency, 'en'));
  if (amount > whole.amount) refuseAt(first, 'amount', `${given} is more than the ${paid} paid for these units.`);
  // Without a quantity the row is for all units, although its writer may have meant only some.
  if (amount < whole.amount && !choices.allowFees) {
    const advice = 'Name fewer units, or add --allow-fees to take these back and keep the rest as a fee.';
    refuseAt(first, 'amount', `${given} is less than the ${paid} paid for these units. ${advice}`);
  }
  return { ...whole, amount, fee: whole.amount - amount };
}
