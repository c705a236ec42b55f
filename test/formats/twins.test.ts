// What one twin writes, the other must read. The Lua runs in a real Redis.
import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { buyerField, itemValue, parseReserved, rulesValue, skuField } from '../../src/formats/gate.ts';
import { entriesArgument, parseAnswers, requestsArgument } from '../../src/formats/gate-calls.ts';
import { toEntry } from '../../src/formats/journal.ts';
import { holdingValue } from '../../src/formats/packed.ts';
import { parseMessage, parseReservation } from '../../src/formats/request.ts';
import { toSale } from '../../src/formats/rows.ts';
import { LIMITS } from '../../src/sale/limits.ts';
import { requestOf } from '../support/model.ts';
import { describeWith, sharedRedisUrl } from '../support/shared.ts';
import released from './released.json' with { type: 'json' };

const TWINS = ['gate', 'gate-calls', 'request']
  .map((name) => readFileSync(new URL(`../../src/formats/${name}.lua`, import.meta.url), 'utf8'))
  .join('\n');

const NAMES = ['x', '1', '007', ' a b ', '"\\/', '%d+', '张伟😀', '__proto__'];
const REQUESTS = [...released.pending, ...NAMES.map((sku) => requestOf(sku, { sku, quantity: LIMITS.quantity }))];

describeWith(['redis'], 'the formats in TypeScript and in Lua', () => {
  let redis: Redis;
  beforeAll(() => {
    redis = new Redis(sharedRedisUrl());
  });
  afterAll(() => redis.disconnect());

  /** Evaluates a Lua expression, after the statements in `before`. */
  const lua = async (expression: string, args: string[], before = '') =>
    JSON.parse(String(await redis.eval(`${TWINS}\n${before}\nreturn cjson.encode(${expression})`, 0, ...args)));

  const LINES = `local lines = {}
    for i, r in ipairs(parseRequests(ARGV[1])) do
      lines[i] = requestLine(r.id, r.buyer, r.sku, r.quantity, r.channel, r.trace)
    end`;
  const argumentOf = (requests) => [requestsArgument(requests.map((request) => ({ request })))];

  it('agree on messages and reservations, and write the released bytes', async () => {
    const fields = (requests) => lua("{ messageFields('drop', lines) }", argumentOf(requests), LINES);
    expect(parseMessage('1-0', await fields(REQUESTS))).toEqual({ id: '1-0', saleId: 'drop', requests: REQUESTS });
    expect(await fields(released.pending)).toEqual(released.message.fields);

    const admittedAt = Number(released.gate.state.levelAt);
    const reserve = (request) => lua(`reservationValue(${admittedAt}, lines[1])`, argumentOf([request]), LINES);
    for (const request of REQUESTS) {
      const value = await reserve(request);
      expect(parseReservation(value)).toEqual({ admittedAt, request });
      expect(await lua('{ parseReservation(ARGV[1]) }', [value])).toEqual([
        request.buyerId,
        request.sku,
        request.quantity,
      ]);
    }
    for (const request of released.pending) expect(await reserve(request)).toBe(released.gate.reservations[request.id]);
  });

  it('agree on items, holdings and rules', async () => {
    const item = (available, limit, slot?) => lua('{ parseItem(ARGV[1]) }', [itemValue({ available, limit, slot })]);
    expect(await item(LIMITS.stock, 2)).toEqual([LIMITS.stock, 2]);
    expect(await item(0, 0)).toEqual([0]);
    for (const slot of NAMES) expect(await item(1, 2, slot)).toEqual([1, 2, slot]);

    const units = new Map(NAMES.map((sku, index) => [sku, index + 1]));
    const [lapses, read] = await lua('{ parseHolding(ARGV[1]) }', [holdingValue({ units, lapses: 2 })]);
    expect([lapses, new Map(Object.entries(read))]).toEqual([2, units]);

    const sale = toSale(released.sales[0].row);
    const { startsAt, endsAt, presale } = sale.terms;
    const rules = await lua('parseRules(ARGV[1])', [rulesValue(sale)]);
    expect(rules).toMatchObject({ startsAt, endsAt, presaleAt: presale.startsAt, limit: 3, paused: false });
  });

  it('agree on the sums of reservations', async () => {
    for (const name of NAMES) {
      const expression = '{ skuField(ARGV[1]), buyerField(ARGV[1]), buyerUnitsValue({ [ARGV[1]] = 3 }) }';
      const [ofSku, ofBuyer, value] = await lua(expression, [name]);
      expect([ofSku, ofBuyer]).toEqual([skuField(name), buyerField(name)]);
      const three = new Map([[name, 3]]);
      expect([parseReserved(ofSku, '3'), parseReserved(ofBuyer, value)]).toEqual([three, three]);
      expect(await lua('parseBuyerUnits(ARGV[1])[ARGV[2]]', [value, name])).toBe(3);
    }
  });

  it('agree on the arguments and the answers of scripts', async () => {
    const [request] = REQUESTS;
    const checked = requestsArgument([{ request, veto: 'paused', early: true }, { request }]);
    expect(await lua('parseRequests(ARGV[1])', [checked])).toMatchObject([
      { veto: 'paused', early: true },
      { veto: false, early: false },
    ]);

    expect(await lua('parseEntries(ARGV[1]) == nil', [entriesArgument([])])).toBe(true);
    const merged = await lua('parseEntries(ARGV[1])', [
      entriesArgument(released.journal.map(({ row }) => toEntry(row))),
    ]);
    for (const hash of ['items', 'holdings', 'results']) {
      const pairs = merged[hash].flatMap((field, at, all) => (at % 2 === 0 ? [[field, all[at + 1]]] : []));
      expect(Object.fromEntries(pairs)).toEqual(released.gate[hash]);
    }

    const answers =
      "answersReply({ 'admitted', 'ended', answerWith('sold_out', 2), answerWith('reservation', ARGV[1]) })";
    const reply = await lua(answers, [released.gate.reservations[request.id]]);
    expect(parseAnswers(Array(4).fill(request.id), reply)).toEqual([
      'admitted',
      { refused: 'ended' },
      { refused: 'sold_out', available: 2 },
      { ...request, status: 'PROCESSING' },
    ]);
  });
});
