import fc from 'fast-check';
import { expect, it } from 'vitest';
import { SaleInput } from '../../src/api/sales.ts';
import { readItems } from '../../src/formats/items/read.ts';
import { writeItems } from '../../src/formats/items/write.ts';
import { draftOf, readSale, rebase } from '../../web/console/sale/draft.ts';
import { importedDraft, itemChanges } from '../../web/console/sale/item-changes.ts';
import { saleDefinition } from '../support/api.ts';

const read = async (file, currency = 'CNY') => (await readItems(Buffer.from(file), currency)).map(({ item }) => item);
const roundTrip = async (items, currency, how) =>
  read(await (await writeItems(items, currency, how)).arrayBuffer(), currency);

const FULL = {
  sku: '007',
  title: '=A1',
  price: 1005,
  originalPrice: 100_000_000_000,
  stock: 0,
  limitPerBuyer: 2,
  slot: '10:00',
  pools: ['1', '200'],
  requires: ['a,b', 'SEPT2'],
  codeOnly: true,
  imageUrl: 'https://shop.example/a.png',
  description: 'Two\r\nlines\n',
  metadata: { Bin: '1-2', constructor: '', ean: '12345678901234567000' },
};

it.each(['csv', 'xlsx'])('reads every field of an item back from %s', async (format) => {
  expect(Object.keys(FULL).sort()).toEqual(Object.keys(SaleInput.properties.items.items.properties).sort());
  const items = [FULL, { sku: 'Jan-25', title: "'Tis", price: 0, pools: ['2-Sep'] }];
  for (const currency of ['CNY', 'JPY', 'KWD']) {
    expect(await roundTrip(items, currency, { format, chinese: currency === 'CNY' })).toEqual(items);
  }
  const many = Array.from({ length: 101 }, (_, n) => ({ ...FULL, sku: `${n}`, metadata: { [`k${n}`]: 'v' } }));
  expect(await roundTrip(many, 'CNY', { format })).toEqual(many);
});

it.each(['csv', 'xlsx'])('reads any text back from %s', async (format) => {
  const parts = [
    ..."''\"=,;|[ 0179.-/<&\u200b\ufffd灯😀",
    'Sep',
    'E+11',
    '_x0041_',
    '_x0041',
    '#N/A',
    'TRUE',
    '000',
    ' r="1e9"',
  ];
  const text = (more: string[], minLength) =>
    fc.string({ unit: fc.constantFrom(...parts, ...more), minLength, maxLength: 4 });
  const [id, prose] = [text([], 1), text(['\n', '\r', '\t', '\x01', '\x85'], 0)];
  const item = fc.record({
    sku: id,
    description: prose,
    pools: fc.array(id, { minLength: 1, maxLength: 2 }),
    value: prose,
  });
  const drawn = new Map(fc.sample(item, { seed: 1, numRuns: 1_500 }).map((each) => [each.sku, each]));
  const items = [...drawn.values()].map(({ value, ...rest }) => ({
    ...rest,
    title: 't',
    price: 1,
    metadata: { 'a ': value },
  }));
  expect(await roundTrip(items, 'CNY', { format })).toEqual(items);
});

it('guards text in CSV, and writes prices in major units', async () => {
  const csv = await (await writeItems([FULL], 'CNY', { format: 'csv' })).text();
  expect(csv).toContain("\r\n'007,'=A1,10.05,1000000000.00,0,2,'10:00,\"'1, 200\",");
});

it('takes headings in any case, and in Chinese', async () => {
  const items = [{ sku: 'a', title: '灯', price: 1990, stock: 5, limitPerBuyer: 1 }];
  expect(await read('SKU,Title,Price (CNY),STOCK,Limit per buyer,# cost\na,灯,19.9,5,1,3')).toEqual(items);
  expect(await read('货号,商品名称,价格（元）,库存,限购,备注\na,灯,19.9,5,1,x')).toEqual(items);
  for (const heading of ['价格（分）', 'Price (USD)']) {
    await expect(read(`sku,title,${heading},stock\na,b,1,1`)).rejects.toThrow(`column C (${heading})`);
  }
});

it('gives all faults, each with its row and column', async () => {
  const rows = ['a,A,1,1,', 'a,B,"1,299",,', '', 'c,,5,2000000000,4', 'd,D,19,99,5,'];
  const error = await read(['sku,title,price,stock,originalPrice', ...rows].join('\n')).catch((thrown) => thrown);
  expect(error.message.split('\n').map((line) => line.split(':')[0])).toEqual([
    ...['row 3, column C (price)', 'row 3, column A (sku)', 'row 3, column D (stock)', 'row 5, column B (title)'],
    ...['row 5, column D (stock)', 'row 5, column E (originalPrice)', 'row 6'],
  ]);
});

it("keeps imported items in the console's form when somebody else saves first", () => {
  const [a, b, c, d] = [...'abcd'].map((sku) => ({ sku, title: sku, price: 100, stock: 1 }));
  const sale = (items) => ({ ...saleDefinition(), ...draftOf(undefined).stored, id: 's', revision: 1, items });
  const imported = [{ ...a, stock: 5 }, { ...b, title: 'B' }, d];
  expect(itemChanges([a, b, c], imported, 'CNY')).toMatchObject({
    added: [d],
    removed: [c],
    changed: [{ field: 'stock', from: '1', to: '5' }, { field: 'title' }],
  });
  const draft = { ...draftOf(sale([a, b, c])), items: imported.map((item) => importedDraft(item, 'CNY')) };
  const merged = rebase(draft, sale([a, { ...b, stock: 9 }, c]));
  expect(readSale(merged.draft).definition.items).toEqual(imported);
  expect(Object.keys(merged.faults)).toEqual(['items[1].sku']);
});
