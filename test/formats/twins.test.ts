// What one twin writes, the other must read. The Lua runs in a real Redis.
import { readFileSync } from 'node:fs';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { counterField, holderField, itemValue, parseReserved, rulesValue } from '../../src/formats/gate.ts';
import { entriesArgument, parseAnswers, requestsArgument } from '../../src/formats/gate-calls.ts';
import { toEntry } from '../../src/formats/journal.ts';
import { holdingValue } from '../../src/formats/packed.ts';
import { fromPlainRequest, parseMessage, parseReservation } from '../../src/formats/request.ts';
import { toSale } from '../../src/formats/rows.ts';
import { poolName } from '../../src/sale/counters.ts';
import { personNamed } from '../../src/sale/holders.ts';
import { LIMITS } from '../../src/sale/limits.ts';
import { requestOf } from '../support/model.ts';
import { describeWith, sharedRedisUrl } from '../support/shared.ts';
import released from './released.json' with { type: 'json' };

const TWINS = ['gate', 'gate-calls', 'request']
  .map((name) => readFileSync(new URL(`../../src/formats/${name}.lua`, import.meta.url), 'utf8'))
  .join('\n');

const NAMES = ['x', '1', '007', ' a b ', '"\\/', '%d+', '张伟😀', '__proto__'];
const PENDING = released.pending.map(fromPlainRequest);
const PERSONS = ['a', '0', '-'].map((letter) => personNamed(letter.repeat(43)));
const REQUESTS = [
  ...PENDING,
  ...NAMES.map((sku) => requestOf(sku, { sku, quantity: LIMITS.quantity })),
  requestOf('ann', { persons: PERSONS }),
  requestOf('bob', { persons: PERSONS.slice(1), lines: NAMES.map((sku, index) => ({ sku, quantity: index + 1 })) }),
];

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
      lines[i] = requestLine(r)
    end`;
  const argumentOf = (requests) => [requestsArgument(requests.map((request) => ({ request })))];

  it('agree on messages and reservations, and write the released bytes', async () => {
    const fields = (requests) => lua("{ messageFields('drop', lines) }", argumentOf(requests), LINES);
    expect(parseMessage('1-0', await fields(REQUESTS))).toEqual({ id: '1-0', saleId: 'drop', requests: REQUESTS });
    expect(await fields(PENDING)).toEqual(released.message.fields);

    const admittedAt = Number(released.gate.state.levelAt);
    const reserve = (request, pools = {}) =>
      lua(
        `reservationValue(${admittedAt}, lines[1], cjson.decode(ARGV[2]))`,
        [...argumentOf([request]), JSON.stringify(pools)],
        LINES,
      );
    const pools = Object.fromEntries(NAMES.map((id, index) => [poolName(id), index + 1]));
    for (const request of REQUESTS) {
      const value = await reserve(request, pools);
      expect(parseReservation(value)).toEqual({ admittedAt, request, pools: new Map(Object.entries(pools)) });
      const [holders, skus, inPools] = await lua('{ parseReservation(ARGV[1]) }', [value]);
      expect([holders, inPools]).toEqual([[request.buyerId, ...(request.persons ?? [])], pools]);
      expect(new Map(Object.entries(skus))).toEqual(new Map(request.lines.map(({ sku, quantity }) => [sku, quantity])));
    }
    for (const request of PENDING) expect(await reserve(request)).toBe(released.gate.reservations[request.id]);
  });

  it('agree on items, holdings and rules', async () => {
    const item = (value) => lua('parseItem(ARGV[1])', [itemValue(value)]);
    expect(await item({ available: 0, limit: 0 })).toEqual({ available: 0 });
    for (const more of [{}, ...NAMES.map((slot) => ({ slot })), { pools: NAMES.map(poolName), requires: NAMES }]) {
      const value = { available: LIMITS.stock, limit: 2, ...more };
      expect(await item(value)).toEqual(value);
    }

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
      const expression = '{ counterField(ARGV[1]), holderField(ARGV[1]), holderUnitsValue({ [ARGV[1]] = 3 }) }';
      const [ofSku, ofBuyer, value] = await lua(expression, [name]);
      expect([ofSku, ofBuyer]).toEqual([counterField(name), holderField(name)]);
      const three = new Map([[name, 3]]);
      expect([parseReserved(ofSku, '3'), parseReserved(ofBuyer, value)]).toEqual([three, three]);
      expect(await lua('parseHolderUnits(ARGV[1])[ARGV[2]]', [value, name])).toBe(3);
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
