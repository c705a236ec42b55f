import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { changesBetween } from '../../src/api/changes.ts';
import { parseSaleFile } from '../../src/cli/sale/file.ts';
import { prepare } from '../../src/cli/sale/prepare.ts';
import { definitionOf } from '../../src/features/sales/shape.ts';

const CLEAN = `title: Drop
startsAt: 2027-02-06T20:00:00+08:00
endsAt: 2027-02-06T21:00:00+08:00
currency: CNY
items:
  - sku: red
    title: 红灯笼
    price: 9900
    stock: 10
`;
const RED = { sku: 'red', title: '红灯笼', price: 9900, stock: 10 };
const SALE = {
  title: 'Drop',
  startsAt: '2027-02-06T20:00:00+08:00',
  endsAt: '2027-02-06T21:00:00+08:00',
  currency: 'CNY',
  items: [RED],
};

const parse = (text: string | Buffer, path = 'drop.yaml', id?: string) => parseSaleFile(Buffer.from(text), path, id);

describe('a sale file', () => {
  it.each([
    ['clean', CLEAN],
    ['with a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['between document markers', `---\n${CLEAN}---\n`],
    ['as YAML 1.1', `%YAML 1.1\n---\n${CLEAN}`],
    ['as JSON with tabs', JSON.stringify(SALE, null, '\t')],
    ['with a quoted number', CLEAN.replace('9900', '"9900"')],
    ['with a count from a spreadsheet', CLEAN.replace('stock: 10', 'stock: 10.0')],
    ['with an optional field left blank', `${CLEAN}checkoutUrl:\n`],
    ['with a comment after quoted text', CLEAN.replace('Drop', '"Drop" # 1')],
    ['with comments set apart', CLEAN.replace('Drop', 'Drop  # for buyers\n  #1').replace('red', 'red # the first')],
    ['with a comment in place of a value', `${CLEAN}description: # to do\n`],
    ['with a loosely typed time', CLEAN.replace('T20:00:00+08:00', ' 20:00 +0800')],
  ])('reads the same %s', (_, text) => {
    expect(parse(text).input).toEqual(SALE);
  });

  it.each(['007', '1e3', '1.10', '0x1F', 'true', '12345678901234567890'])('keeps the SKU %s as typed', (sku) => {
    expect(parse(CLEAN.replace('red', sku)).input.items[0].sku).toBe(sku);
  });

  it('keeps metadata as the text that was typed', () => {
    const text = `${CLEAN}    metadata: {bin: 007, fragile: true, 1.10: null}\nmetadata:\n  note:\n`;
    expect(parse(text).input).toMatchObject({
      metadata: { note: '' },
      items: [{ metadata: { bin: '007', fragile: 'true', '1.10': 'null' } }],
    });
    expect(() => parse(`${CLEAN}metadata:\n  tags: [a]\n`)).toThrow(/:11: metadata.tags .*one value/);
    expect(() => parse(`${CLEAN}    originalPrice: 129.00\n`)).toThrow(/:10: .*minor units/);
  });

  it.each([
    ['"false"', false],
    ["'True'", true],
    ['FALSE', false],
  ])('reads showStock: %s', (typed, value) => {
    expect(parse(`${CLEAN}showStock: ${typed}\n`).input.showStock).toBe(value);
  });

  it('follows anchors and merges', () => {
    const text = `${CLEAN.replace('- sku', '- &red\n    sku')}  - <<: *red\n    sku: gold\n`;
    expect(parse(text).input.items).toEqual([RED, { ...RED, sku: 'gold' }]);
  });

  it.each([
    ['9900', '99.00', /:8: items\[0\].price is "99.00".*minor units.*9900/],
    ['stock: 10', 'stock: 010', /:9: items\[0\].stock is "010".*mean 10/],
    ['stock: 10', 'stock: 1,000', /:9: .*"1,000".*For 1000/],
    ['stock: 10', 'stock: 1.000', /:9: .*"1.000".*For 1000/],
    ['stock: 10', 'stock: -1', /:9: .*"-1".*whole number from 0/],
    ['stock: 10', 'stock:', /:9: items\[0\].stock is required/],
    ['stock: 10', 'stock: 10\n    stock: 20', /:10: "stock" is given twice/],
    ['stock: 10', 'stock: 10\n---\ntitle: Next', /:10: Another document/],
    ['stock: 10', 'stock: 10\nlimit_per_buyer: 2', /:10: .*Write limitPerBuyer/],
    ['stock: 10', `stock: 10\n  - ${JSON.stringify(RED)}`, /:10: items\[1\].sku repeats "red"/],
    ['20:00:00+08:00', '20:00:00', /:2: startsAt is "2027-02-06T20:00:00".*offset/],
    ['T21', 'T19', /:3: endsAt must be after startsAt/],
    ['Drop', 'Drop #1', /:1: .*#1.*Quote/],
    ['Drop', 'Drop # 1', /:1: title is "Drop", and # 1 after it.*Quote/],
    ['Drop', 'Press the # key', /:1: .*# key.*Quote/],
    ['Drop', 'Drop\ndescription: #1 in town', /:2: description .*#1 in town.*Quote/],
    ['Drop', '&more lanterns', /:1: .*&more.*Quote/],
    ['Drop', '! Drop', /:1: .*drop the !.*Quote/],
    ['red', 'size # 9', /:6: .*# 9.*Quote/],
    ['Drop', 'Drop: one', /:1: .*"title: Drop: one".*quote/],
    ['Drop', '!New drop', /:1: .*quote/],
    ['red', '“007”', /:6: .*curly quote/],
    ['currency: ', 'currency:\u00a0', /:4: .*no-break/],
    ['title: Drop', '```yaml\ntitle: Drop', /:1: .*Remove this line/],
    ['CNY', 'cny', /:4: currency is "cny".*capitals/],
  ])('refuses %j typed as %j, with the line and the fix', (clean, typed, message) => {
    expect(() => prepare(parse(CLEAN.replace(clean, typed)), undefined)).toThrow(message);
  });

  it('refuses bytes that are not UTF-8, and a file with no sale', () => {
    expect(() => parse(Buffer.from(CLEAN.replace('红灯笼', 'café'), 'latin1'))).toThrow(/not UTF-8/);
    expect(() => parse('# to do\n')).toThrow(/is empty/);
  });

  it('takes the id from the file or --id, and else from the name', () => {
    expect(parse(readFileSync('examples/sale.yaml')).id).toBe('new-year');
    expect(parse(CLEAN, 'drop.yaml', 'other').id).toBe('other');
    expect(parse(CLEAN, 'sales/drop.yml').id).toBe('drop');
    expect(() => parse(`${CLEAN}id: a\n`, 'drop.yaml', 'b')).toThrow(/:10: id is "a", but --id is "b"/);
    for (const path of ['-', 'My Sale.yaml', '/dev/fd/63']) expect(() => parse(CLEAN, path)).toThrow(/with --id/);
  });
});

describe('the changes', () => {
  const changes = (fields: object) => changesBetween(definitionOf(SALE), definitionOf({ ...SALE, ...fields }));
  const { sku: _, ...terms } = RED;

  it('leave out defaults and the same instant in another offset', () => {
    expect(changes({ limitPerBuyer: 1, startsAt: '2027-02-06T12:00:00Z' })).toEqual([]);
  });

  it('match items by SKU', () => {
    const gold = { ...RED, sku: 'gold' };
    expect(changes({ items: [gold, { ...RED, stock: 20 }] })).toEqual([
      { field: 'items["gold"]', to: terms },
      { field: 'items["red"].stock', from: 10, to: 20 },
    ]);
    expect(changes({ items: [gold] })).toContainEqual({ field: 'items["red"]', from: terms });
    expect(changesBetween([RED, gold], [gold, RED], 'items')).toEqual([
      { field: 'items (order)', from: ['red', 'gold'], to: ['gold', 'red'] },
    ]);
  });
});
