// released.json has bytes that the released code (001e740) stored, beside the values that it read from them.
// Never make it again with newer code.
import { describe, expect, it } from 'vitest';
import { ordersRecordValue, parseOrdersRecord } from '../../src/formats/broker-record.ts';
import * as cursors from '../../src/formats/cursors.ts';
import { fromDeadLetter, toDeadLetter } from '../../src/formats/dead-letter.ts';
import { parsePosition, parseResult, resultValue, rulesValue } from '../../src/formats/gate.ts';
import { fromEntry, toEntry } from '../../src/formats/journal.ts';
import { fromPlainRequest, parseMessage, parseReservation } from '../../src/formats/request.ts';
import * as rows from '../../src/formats/rows.ts';
import { flattened } from '../support/model.ts';
import stored from './released.json' with { type: 'json' };

const SALE = 'drop';
const [{ row: saleRow }] = stored.sales;

/** As the file shows a value. The released code had no `idOnly` and no lines, and said `position` for `ordinal`. */
const asReleased = (value) =>
  JSON.parse(
    JSON.stringify(value, (key, each) => {
      if (key === 'idOnly') return undefined;
      if (key === 'returned' && each) return each[0].quantity;
      return each instanceof Map ? [...each] : each?.lines ? flattened(each) : each;
    }).replace('"ordinal":', '"position":'),
  );

/** The released rows as the migrations leave them. */
const migrated = {
  sales: (row) => ({ ...row, starts_at: JSON.parse(row.terms).startsAt }),
  holdings: (row) => ({ ...row, item_units: null, item_cap: null }),
  places: (row) => ({ ...row, persons: null, network: null, reason: null, lot: null }),
  orders: (row) => {
    const amounts = { amount: row.unit_price * row.quantity, refunded_amount: row.unit_price * row.refunded_quantity };
    return { ...row, ...amounts, basket: null, persons: null };
  },
};
const released = {
  ...stored,
  ...Object.fromEntries(
    Object.entries(migrated).map(([table, migrate]) => [
      table,
      stored[table].map((each) => ({ ...each, row: migrate(each.row) })),
    ]),
  ),
  pending: stored.pending.map(fromPlainRequest),
};

const CODECS = {
  sales: [
    (row) => ({ sale: rows.toSale(row), line: rows.toLine(row) }),
    ({ sale, line }) => ({ ...rows.fromSale(sale), line: rows.fromLine(sale, line).line }),
  ],
  items: [rows.toCounter, (item, row) => rows.fromCounter(SALE, item, row.version)],
  holdings: [rows.toHolding, (holding, row) => rows.fromHolding(SALE, rows.nameIn(SALE, row.id), holding, row)],
  orders: [rows.toResult, (result, row) => rows.fromResult(SALE, row.number, result)],
  places: [rows.toPlace, (place) => rows.fromPlace(SALE, place)],
  journal: [toEntry, fromEntry],
  deadLetters: [toDeadLetter, fromDeadLetter],
};

describe('what the release stored', () => {
  it.each(Object.keys(CODECS))('reads the rows of %s as the release did, and writes the same bytes', (table) => {
    const [read, write] = CODECS[table];
    expect(released[table]).not.toEqual([]);
    for (const { row, value } of released[table]) {
      expect(asReleased(read(row))).toEqual(value);
      expect(row).toMatchObject(write(read(row), row));
    }
  });

  it("has the scheduler close the release's waiting line at the end", () => {
    expect(rows.fromLine(rows.toSale(saleRow), rows.toLine(saleRow)).line_due).toBe(saleRow.ends_at);
  });

  it('writes the same payment rows', () => {
    const paid = released.orders.find(({ row }) => row.status === 'PAID').value;
    expect(paid.payments.map((payment) => rows.fromPayment(SALE, paid.id, payment))).toEqual(released.payments);
  });

  it('knows the failure that has only its id, in a row, in the journal and at the gate', () => {
    const everywhere = [
      released.orders.map(({ row }) => rows.toResult(row)),
      released.journal.flatMap(({ row }) => toEntry(row).events.map(({ result }) => result)),
      Object.entries(released.gate.results).map(([id, value]) => parseResult(id, value)),
    ];
    const { id } = released.deadLetters[0].row;
    for (const results of everywhere) expect(results.filter((result) => result.idOnly)).toMatchObject([{ id }]);
  });

  it('stores an early end beside the planned times', () => {
    const terms = JSON.parse(saleRow.terms);
    const ended = { ...rows.toSale(saleRow), earlyEnd: { at: terms.endsAt - 5 } };
    expect(rows.fromSale(ended).ends_at).toBe(ended.earlyEnd.at);
    expect(rows.toSale({ ...saleRow, ...rows.fromSale(ended) })).toEqual(ended);
  });

  it("reads the gate's values, reservations and messages", () => {
    const { state, results, reservations } = released.gate;
    expect(parsePosition([state.number, state.id, state.ready])).toEqual({
      number: 3,
      id: saleRow.head_id,
      at: 0,
      ready: true,
    });
    expect(rulesValue(rows.toSale(saleRow))).toBe(state.rules);
    for (const { row } of released.orders) expect(resultValue(rows.toResult(row))).toBe(results[row.id]);
    for (const request of released.pending) {
      expect(parseReservation(reservations[request.id])).toEqual({
        admittedAt: Number(state.levelAt),
        request,
        pools: new Map(),
      });
    }
    const { id, fields } = released.message;
    expect(parseMessage(id, fields)).toEqual({ id, saleId: SALE, requests: released.pending });
  });

  it("reads and writes the broker's records, and skips those that it cannot handle", () => {
    const { requests, probe } = released.brokerRecords;
    const messages = [released.message.id];
    expect(parseOrdersRecord('d1', requests)).toEqual({ saleId: SALE, messages, requests: released.pending });
    expect(parseOrdersRecord('d1', probe)).toEqual({ probe: JSON.parse(probe).probe });
    for (const value of [requests, probe]) expect(ordersRecordValue('d1', parseOrdersRecord('d1', value))).toBe(value);
    for (const value of [requests, 'null', '{', '{"deployment":"d2"}']) {
      expect(parseOrdersRecord('d2', value)).toBeUndefined();
    }
  });

  const entry = (number) => ({ number, id: released.journal[number - 1].row.id });
  it.each([
    ['feed', released.feedCursors.inside, { entry: entry(2), eventsRead: 1 }],
    ['feed', released.feedCursors.end, { entry: entry(3) }],
    ['feed', '0', { entry: { number: 0, id: '' } }],
    ['search', 'spring_drop-2.41', { saleId: 'spring_drop-2', number: 41 }],
    ['failure', '1798758769634.evt_c6a90c09696e3807_1', { at: 1798758769634, eventId: 'evt_c6a90c09696e3807_1' }],
  ])('reads and writes a %s cursor that a client holds', (kind, text, position) => {
    const [parse, write] = {
      feed: [cursors.parseFeedCursor, cursors.feedCursor],
      search: [cursors.parseSearchCursor, cursors.searchCursor],
      failure: [cursors.parseFailureCursor, cursors.failureCursor],
    }[kind];
    expect(parse(text)).toEqual(position);
    expect(write(position)).toBe(text);
    expect(parse(`${text}.`)).toBeUndefined();
  });

  it("reads and writes the cursor of a sale's orders", () => {
    expect(cursors.orderCursor({ number: 41 })).toBe('41');
    expect(['41', '-1', '1e3'].map(cursors.parseOrderCursor)).toEqual([41, undefined, undefined]);
  });
});
