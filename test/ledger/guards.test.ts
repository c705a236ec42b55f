import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { type Decide, decide } from '../../src/sale/decide.ts';
import { eachLedger, type Ledger } from '../support/ledgers.ts';
import { buyOf } from '../support/model.ts';

const blindToStock: Decide = (state, commands, now) => {
  const items = new Map([...state.items].map(([sku, item]) => [sku, { ...item, available: item.available + 1000 }]));
  const decision = decide({ ...state, items }, commands, now);
  for (const item of decision.changes.items.values()) item.available -= 1000;
  return decision;
};

const blindToLimits: Decide = (state, commands, now) =>
  decide({ ...state, sale: { ...state.sale, terms: { ...state.sale.terms, limitPerBuyer: 1000 } } }, commands, now);

const forgetsToDeduct: Decide = (state, commands, now) => {
  const decision = decide(state, commands, now);
  for (const sku of decision.changes.items.keys()) decision.changes.items.set(sku, state.items.get(sku));
  return decision;
};

const blindToResults: Decide = (state, commands, now) => decide({ ...state, results: new Map() }, commands, now);

const race = (ledger: Ledger, saleId: string, rules: Decide, buyers: string[]) =>
  Promise.allSettled(buyers.map((buyer) => ledger.commit(saleId, [buyOf(buyer)], rules)));
const won = (settled) => settled.filter((each) => each.status === 'fulfilled').length;
const twelve = [...'abcdefghijkl'];
const codes = async (ledger: Ledger, saleId: string) =>
  (await ledger.audit(saleId))?.findings.map((finding) => finding.code);

eachLedger('the guards, when the rules are wrong', (ledger) => {
  it('stop an oversell', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 3 }]);
    expect(won(await race(ledger, saleId, blindToStock, twelve))).toBe(3);
    expect(await codes(ledger, saleId)).toEqual([]);
  });

  it('stop an order that takes no stock', async () => {
    const saleId = await ledger.createSale();
    expect(won(await race(ledger, saleId, forgetsToDeduct, twelve))).toBe(0);
  });

  it('hold a buyer to the limit', async () => {
    const saleId = await ledger.createSale({ limitPerBuyer: 2 });
    expect(won(await race(ledger, saleId, blindToLimits, Array(6).fill('ann')))).toBe(2);
    expect(await codes(ledger, saleId)).toEqual([]);
  });

  it('take one lot of stock for a request', async () => {
    const saleId = await ledger.createSale({ limitPerBuyer: 5 });
    const command = buyOf('ann');
    await ledger.run(saleId, command);
    await expect(ledger.commit(saleId, [command], blindToResults)).rejects.toThrow();
    expect(await ledger.item(saleId)).toMatchObject({ unpaid: 1, available: 9 });
  });

  it('are checked by an audit that sees rows changed behind its back', async () => {
    const saleId = await ledger.createSale();
    const order = await ledger.run(saleId, buyOf('ann'));
    await ledger.database.write(async (db) => {
      await db.deleteFrom('spillway_orders').where('id', '=', order.id).execute();
      await db.deleteFrom('spillway_journal').where('sale_id', '=', saleId).where('number', '=', 1).execute();
    });
    expect(new Set(await codes(ledger, saleId))).toEqual(
      new Set(['stock_mismatch', 'count_mismatch', 'holding_mismatch', 'journal_gap']),
    );
  });
});

// A suite of its own, because the test spoils its database.
eachLedger('the guards, when they are removed', (ledger) => {
  it('are all that stops it: without them the same race oversells, and the audit says so', async () => {
    const saleId = await ledger.createSale({}, [{ stock: 3 }]);
    const removal =
      ledger.kind === 'sqlite'
        ? sql`pragma ignore_check_constraints = on`
        : sql`alter table spillway_items drop constraint spillway_items_not_oversold`;
    await removal.execute(ledger.database.dialect.writer);
    expect(won(await race(ledger, saleId, blindToStock, twelve))).toBe(12);
    expect(await codes(ledger, saleId)).toContain('oversold');
  });
});
