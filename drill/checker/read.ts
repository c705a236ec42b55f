import type { Stage } from '../stage/stage.ts';
import type { Rows } from './evidence.ts';

const list = (select: string): string => `(select coalesce(json_agg(r), '[]') from (${select}) r)`;
const HOLDINGS = `select substr(id, length($1) + 2) as buyer_id, units from spillway_holdings
  where id > $1 || ':' and id < $1 || ';'`;

/** One statement, and so one moment. */
export async function readRows({ ledger }: Stage, saleId: string): Promise<Rows> {
  const orders = `select id, buyer_id, sku, quantity, status, version, created_at, detail::json
    from spillway_orders where sale_id = $1`;
  const [rows] = await ledger.query<Rows>(
    `select ${list(orders)} as orders, ${list(HOLDINGS)} as holdings,
      ${list('select * from spillway_items where sale_id = $1')} as items,
      ${list('select order_id, applied from spillway_payments where sale_id = $1')} as payments`,
    saleId,
  );
  return rows as Rows;
}

interface Head {
  head_id: string;
  items: { sku: string; on_sale: number }[];
  results: { id: string }[];
  holdings: Rows['holdings'];
}

/** How the gate differs from the ledger. Under traffic it differs for moments, so only an empty answer is conclusive. */
export async function compareGate({ ledger, stack: { client }, keys }: Stage, saleId: string): Promise<string[]> {
  const key = keys.sale(saleId);
  const [[head], state, items, results, holdings, reservations, reserved] = await Promise.all([
    ledger.query<Head>(
      `select head_id, ${list(HOLDINGS)} as holdings,
        ${list('select sku, available - kept - recalled as on_sale from spillway_items where sale_id = $1')} as items,
        ${list('select id from spillway_orders where sale_id = $1')} as results
      from spillway_sales where id = $1`,
      saleId,
    ),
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
  if (Object.keys(holdings).length !== head.holdings.length) found.push('the gate has other buyers than the ledger');
  for (const { buyer_id, units } of head.holdings) {
    // Lapses, then SKUs and units by turns.
    const counts = (JSON.parse(holdings[buyer_id] ?? '[]') as unknown[]).slice(1).filter(Number.isInteger) as number[];
    if (counts.reduce((sum, count) => sum + count, 0) !== units) found.push(`the holding of ${buyer_id} differs`);
  }
  return found;
}
