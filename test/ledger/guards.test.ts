import { sql } from 'kysely';
import { expect, it } from 'vitest';
import { type Decide, decide } from '../../src/sale/decide.ts';
import { personNamed } from '../../src/sale/holders.ts';
import { eachLedger, type Ledger } from '../support/ledgers.ts';
import { buyOf, linesOf } from '../support/model.ts';

const blindToStock: Decide = (state, commands, now) => {
  const counters = new Map(
    [...state.counters].map(([sku, item]) => [sku, { ...item, available: item.available + 1000 }]),
  );
  const decision = decide({ ...state, counters }, commands, now);
  for (const item of decision.changes.counters.values()) item.available -= 1000;
  return decision;
};

const blindToLimits: Decide = (state, commands, now) =>
  decide({ ...state, sale: { ...state.sale, terms: { ...state.sale.terms, limitPerBuyer: 1000 } } }, commands, now);

const forgetsToDeduct: Decide = (state, commands, now) => {
  const decision = decide(state, commands, now);
  for (const sku of decision.changes.counters.keys()) decision.changes.counters.set(sku, state.counters.get(sku));
  return decision;
};

/** Rules that see every item without one of its terms. */
const blindTo =
  (term: string): Decide =>
  (state, commands, now) => {
    const hide = ([name, counter]) => [name, { ...counter, terms: { ...counter.terms, [term]: undefined } }];
    return decide({ ...state, counters: new Map([...state.counters].map(hide)) }, commands, now);
  };

const blindToResults: Decide = (state, commands, now) => decide({ ...state, results: new Map() }, commands, now);

const race = (ledger: Ledger, saleId: string, rules: Decide, buyers: string[], fields = {}) =>
  Promise.allSettled(buyers.map((buyer) => ledger.commit(saleId, [buyOf(buyer, fields)], rules)));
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

  it('stop baskets from overselling a pool, and orders that leave it out', async () => {
    const items = ['x', 'y'].map((sku) => ({ sku, stock: undefined, pools: ['hall'] }));
    const saleId = await ledger.createSale({ limitPerBuyer: 2 }, items, [{ id: 'hall', stock: 7 }]);
    expect(won(await race(ledger, saleId, blindTo('pools'), ['ann']))).toBe(0);
    const settled = await race(ledger, saleId, blindToStock, twelve, { lines: linesOf({ x: 1, y: 1 }) });
    expect(won(settled)).toBe(3);
    expect(String(settled.find(({ reason }) => reason).reason)).toContain('not_oversold');
    expect(await codes(ledger, saleId)).toEqual([]);
  });

  it("hold a buyer to an item's own limit", async () => {
    const items = [{ limitPerBuyer: 2 }, { sku: 'y', limitPerBuyer: 5 }];
    const saleId = await ledger.createSale({ limitPerBuyer: 20 }, items);
    const buy = () => [buyOf('ann', { lines: linesOf({ y: 1, x: 2 }) })];
    await ledger.commit(saleId, buy());
    await expect(ledger.commit(saleId, buy(), blindTo('limitPerBuyer'))).rejects.toThrow('within_item_limit');
    expect(await codes(ledger, saleId)).toEqual([]);
  });

  it('hold a person to the limit, and are checked by an audit that counts persons and baskets', async () => {
    const saleId = await ledger.createSale({ limitPerBuyer: 4, limitBy: ['phone', 'card'] }, [{}, { sku: 'y' }]);
    const fields = {
      persons: ['p', 'c'].map((letter) => personNamed(letter.repeat(43))),
      lines: linesOf({ x: 1, y: 1 }),
    };
    expect(won(await race(ledger, saleId, blindToLimits, twelve, fields))).toBe(2);
    expect(await codes(ledger, saleId)).toEqual([]);

    const change = (values) =>
      ledger.database.write((db) =>
        db.updateTable('spillway_orders').set(values).where('sale_id', '=', saleId).execute(),
      );
    await change({ persons: null });
    expect(await codes(ledger, saleId)).toEqual(['holding_mismatch', 'holding_mismatch']);
    await change({ basket: '[["x",2,500,0,0]]' });
    expect(await codes(ledger, saleId)).toContain('stock_mismatch');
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
