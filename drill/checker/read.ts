import type { Stage } from '../stage/stage.ts';
import type { Evidence, OrderRow, Rows } from './evidence.ts';

const HOLDINGS = `select substr(id, length($1) + 2) as buyer_id, units from spillway_holdings
  where id > concat($1, ':') and id < concat($1, ';')`;

type StoredLine = [sku: string, quantity: number, unitPrice?: number, refunded?: number];

interface StoredOrder extends Omit<OrderRow, 'lines' | 'detail'> {
  sku: string;
  quantity: number;
  refunded_quantity: number;
  basket: string | null;
  detail: string | null;
}

export async function readRows({ ledger }: Stage, saleId: string): Promise<Rows> {
  const [stored, holdings, items, payments] = await ledger.snapshot(
    [
      `select id, buyer_id, persons, sku, quantity, refunded_quantity, basket, status, version, created_at, detail
        from spillway_orders where sale_id = $1`,
      HOLDINGS,
      'select * from spillway_items where sale_id = $1',
      'select order_id, applied from spillway_payments where sale_id = $1',
    ],
    saleId,
  );
  const orders = (stored as StoredOrder[]).map(
    ({ sku, quantity, refunded_quantity, basket, detail, ...row }): OrderRow => {
      const packed: StoredLine[] = basket === null ? [[sku, quantity, 0, refunded_quantity]] : JSON.parse(basket);
      const lines = packed.map(([sku, quantity, , refunded]) => ({ sku, quantity, refunded }));
      return { ...row, lines, detail: JSON.parse(detail ?? 'null') };
    },
  );
  return { orders, holdings, items, payments } as Rows;
}

export async function readDeadLetters({ ledger }: Stage, saleId: string): Promise<string[]> {
  const rows = await ledger.query<{ id: string }>('select id from spillway_dead_letters where sale_id = $1', saleId);
  return rows.map(({ id }) => id);
}

/** Only an operator ends a quarantine, and the ledger keeps the last one that ended. So a short one is seen too. */
export async function readQuarantine({ ledger }: Stage, since: number): Promise<Evidence['quarantine']> {
  const rows = await ledger.query<{ name: string; value: string }>(
    "select name, value from spillway_meta where name in ('quarantine', 'quarantine_lifted')",
  );
  if (rows.some(({ name }) => name === 'quarantine')) return 'active';
  return rows.some(({ value }) => JSON.parse(value).liftedAt >= since) ? 'lifted' : 'none';
}

async function readHead({ ledger }: Stage, saleId: string) {
  const [[sale], items, results, holdings] = (await ledger.snapshot(
    [
      'select head_id from spillway_sales where id = $1',
      'select sku, available - kept - recalled as on_sale from spillway_items where sale_id = $1',
      'select id from spillway_orders where sale_id = $1',
      HOLDINGS,
    ],
    saleId,
  )) as [{ head_id: string }[], { sku: string; on_sale: number }[], { id: string }[], Rows['holdings']];
  return sale && { ...sale, items, results, holdings };
}

/** How the gate differs from the ledger. Under traffic it differs for moments, so only an empty answer is conclusive. */
export async function compareGate(stage: Stage, saleId: string): Promise<string[]> {
  const { client } = stage.stack;
  const key = stage.keys.sale(saleId);
  const [head, state, items, results, holdings, reservations, reserved] = await Promise.all([
    readHead(stage, saleId),
    client.hgetall(key.state),
    client.hgetall(key.items),
    client.hkeys(key.results),
    client.hgetall(key.holdings),
    client.hlen(key.reservations),
    client.hlen(key.reserved),
  ]);
  if (head === undefined) return ['the ledger has no such sale'];
  if (!state.ready || state.id !== head.head_id) return ["the gate is not at the journal's head"];

  const found: string[] = [];
  if (reservations + reserved > 0) found.push(`the gate keeps ${reservations} reservations and ${reserved} sums`);
  for (const { sku, on_sale } of head.items) {
    if (Number.parseInt(items[sku] ?? '', 10) !== on_sale) found.push(`${sku} is "${items[sku]}", not ${on_sale}`);
  }
  const ids = head.results.map(({ id }) => id);
  if (results.sort().join() !== ids.sort().join()) found.push('the gate has other results than the ledger');
  if (Object.keys(holdings).length !== head.holdings.length) found.push('the gate has other holders than the ledger');
  for (const { buyer_id, units } of head.holdings) {
    // Lapses, then SKUs and units by turns.
    const counts = (JSON.parse(holdings[buyer_id] ?? '[]') as unknown[]).slice(1).filter(Number.isInteger) as number[];
    if (counts.reduce((sum, count) => sum + count, 0) !== units) found.push(`the holding of ${buyer_id} differs`);
  }
  return found;
}
