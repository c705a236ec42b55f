import { expect, it } from 'vitest';
import { recordsOf } from '../../../src/features/topics/records.ts';
import { ordersRecordValue, parseOrdersRecord } from '../../../src/formats/broker-record.ts';
import { fromEntry, toEntry } from '../../../src/formats/journal.ts';
import { MAX_RECORD_BYTES } from '../../../src/queue/brokers/broker.ts';
import { toRecords } from '../../../src/queue/brokers/relay.ts';
import { personNamed } from '../../../src/sale/holders.ts';
import { useLedger } from '../../support/ledgers.ts';
import { buyOf, linesOf, requestOf } from '../../support/model.ts';

const ledger = useLedger('sqlite');

it.each([1, 50])('fits the largest requests of %i lines into records, and loses none', (length) => {
  const longest = '"'.repeat(255);
  const lines = Array.from({ length }, () => ({ sku: longest, quantity: 10_000 }));
  const fields = {
    lines,
    channel: '"'.repeat(64),
    trace: '0'.repeat(55),
    persons: Array(3).fill(personNamed('a'.repeat(43))),
  };
  const requests = Array.from({ length: 200 }, () => requestOf(longest, fields));
  const messages = ['1-0', '2-0', '3-0'].map((id) => ({ id, saleId: 'sale', requests }));
  const values = toRecords('sale', messages).map((record) => ordersRecordValue('d', record));
  expect(Math.max(...values.map((value) => value.length))).toBeLessThan(MAX_RECORD_BYTES);
  const records = values.map((value) => parseOrdersRecord('d', value));
  expect(records.flatMap((record) => record.requests.map(({ id }) => id))).toEqual(
    messages.flatMap(() => requests.map(({ id }) => id)),
  );
  expect(records[0].requests[0]).toEqual(requests[0]);
  expect(new Set(records.flatMap((record) => record.messages))).toEqual(new Set(['1-0', '2-0', '3-0']));
});

it("publishes a basket's result once, and its returned stock once for each SKU", async () => {
  const saleId = await ledger.createSale({ limitPerBuyer: 3 }, [{}, { sku: 'y' }]);
  const buy = buyOf('ann', { lines: linesOf({ x: 2, y: 1 }) });
  const { entry } = await ledger.commit(saleId, [buy, { type: 'cancel', orderId: buy.request.id, actor: 'admin' }]);
  const records = recordsOf({ id: saleId, terms: {} }, [toEntry(fromEntry(entry))]);
  const [results, returns] = records.map(({ value }) => JSON.parse(value).events);
  expect(results).toMatchObject([{ sku: null, lines: buy.request.lines, status: 'SUCCESS' }]);
  expect(returns).toMatchObject([
    { sku: 'x', units: 2 },
    { sku: 'y', units: 1 },
  ]);
  expect(returns[0].id).not.toBe(returns[1].id);
});
