import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { asId, asText } from '../../src/formats/table/cells.ts';
import { BUYER_HEADINGS, readIdList } from '../../src/formats/table/id-list.ts';
import { asMoney, asWhole } from '../../src/formats/table/numbers.ts';
import { readTable } from '../../src/formats/table/table.ts';
import { workbook } from '../support/workbooks.ts';

const bytesOf = (file) => (typeof file === 'string' ? Buffer.from(file) : file);
const LAYOUT = { columns: { orderId: ['订单号'], reason: [] }, required: ['orderId'], maxRows: 3 };
const read = (file, options = {}) =>
  readTable(bytesOf(file), LAYOUT, options, (row) => [row.get('orderId', asId), row.get('reason', asText)]);
const ids = (file) => readIdList(bytesOf(file), { headings: BUYER_HEADINGS, maxIds: 5 });
const csv = (text) => ({ text, kind: 'untyped' }) as const;

/** A workbook whose second row is this XML. */
async function withRow(row: string, parts = {}, after = '') {
  const files = unzipSync(await workbook({ A: [['orderId', 'reason']] }));
  const sheet = strFromU8(files['xl/worksheets/sheet1.xml']).replace('</sheetData>', `${row}</sheetData>${after}`);
  return zipSync({ ...files, ...parts, 'xl/worksheets/sheet1.xml': strToU8(sheet) }, { level: 1 });
}

it.each([
  '\ufefforderId,reason\r\n007,"a,b"\r\n',
  'sep=;\nRefunds, May\n\n Order ID ;REASON;Notes\n007 ;a,b;x\n;;\n',
  "reason\t订单号\ra,b\t'007\r",
  `order_id, reason\n"=""007""", "a,b"\norder_id,reason\n${',\n'.repeat(300_000)}`,
])('reads a table however it was saved (%#)', async (text) => {
  expect(await read(text)).toEqual([['007', 'a,b']]);
});

it.each([
  ['orderId,reason\na,b,\n', 'row 2: This row has more cells'],
  ['orderId,reason\na,b\nc,"d\ne,"f"\n', 'row 3, column B: A quotation mark'],
  ['orderId,raeson\na,b', 'row 1, column B (raeson): This heading is not known'],
  ['orderId,订单号\na,b', 'the same as the one in column A'],
  ['orderId,reason\n\n,b', 'row 3, column A (orderId): This cell must not be empty'],
  ['orderId\na\nb\nc\nd', 'more than 3 rows'],
  ['orderId\n', 'no rows'],
  ['', 'No row of headings'],
  ...['1.23457E+11', '2-Sep', 'Jan-25', '3/4/2027', '3月4日', '1234567890123450000', '1001.0'].map((id) => [
    `orderId\n${id}`,
    `row 2, column A (orderId): "${id}" looks like an id that a spreadsheet`,
  ]),
])('refuses %j', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

it('reads GB18030 only when told to', async () => {
  const file = Buffer.from('b6a9b5a5bac50ab5c6', 'hex');
  await expect(read(file)).rejects.toThrow('--encoding gb18030');
  expect(await read(file, { encoding: 'gb18030' })).toEqual([['灯', undefined]]);
});

it('reads numbers that have one meaning, and no others', () => {
  const amounts = [
    '1299.5',
    '1299,50',
    '1,299.50',
    '1.299,50',
    '1\u00a0299,5',
    '￥1,299.50',
    '１２９９.５元',
    '1.29950E+03',
  ];
  expect(amounts.map((text) => asMoney(csv(text), 'CNY'))).toEqual(amounts.map(() => 129_950));
  expect([asMoney(csv('1.005'), 'KWD'), asMoney(csv('5,00 €'), 'EUR'), asWhole(csv('10.0'))]).toEqual([1005, 500, 10]);
  for (const text of ['1,299', '1.299', '1.000', '0.005', '$5', '-5', '1.30E+01', '1,2,3', '1.299.50', '¥', '5%']) {
    expect(() => asMoney(csv(text), 'CNY'), text).toThrow(text);
  }
  for (const text of ['1,000', '1.5', '1 0']) expect(() => asWhole(csv(text)), text).toThrow(text);
});

it('finds the sheet with the headings, and asks if there are two', async () => {
  const rows = [['orderId'], [6901234567892]];
  expect(await read(await workbook({ Help: [['Read me']], May: rows }))).toEqual([['6901234567892', undefined]]);
  const two = await workbook({ May: rows, June: [['orderId'], ['Jan-25']] });
  await expect(read(two)).rejects.toThrow('"May", "June". Choose one with --sheet');
  expect(await read(two, { sheet: 'june' })).toEqual([['Jan-25', undefined]]);
});

it('takes no cell of a workbook for what it is not', async () => {
  for (const value of [1.1, 1234567890123456, true, { value: new Date(0), format: 'd-mmm' }]) {
    await expect(read(await workbook({ A: [['orderId'], [value]] }))).rejects.toThrow(/row 2, column A.*as Text/);
  }
  const row = (cell) => `<row r="2"><c r="A2" s="1"><v>7</v></c>${cell}</row><row r="1048576"><c r="A1048576"/></row>`;
  const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/></numFmts>
    <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>`;
  const readWith = async (cell, after?) => read(await withRow(row(cell), { 'xl/styles.xml': strToU8(styles) }, after));
  expect(await readWith('<c r="B2"><f>1+1</f><v>2</v></c>')).toEqual([['007', '2']]);
  await expect(readWith('<c r="B2" t="e"><f>X()</f><v>#N/A</v></c>')).rejects.toThrow(/column B.*#N\/A/);
  await expect(readWith('<c r="B2"><f>1+1</f><v/></c>')).rejects.toThrow(/column B.*no value/);
  const merge = '<mergeCells><mergeCell ref="B2:B3"/></mergeCells>';
  await expect(readWith('<c r="B2"><v>1</v></c>', merge)).rejects.toThrow(/column B.*merged/);
});

it('refuses files that are too large, or would be once unpacked', async () => {
  await expect(read(new Uint8Array(16 * 2 ** 20 + 1))).rejects.toThrow('larger than 16 MiB');
  await expect(read(`orderId,reason\n${','.repeat(2_000_001)}a`)).rejects.toThrow('2000000 cells');
  await expect(read(await withRow('<row r="9999"><c r="XFD9999"><v>1</v></c></row>'))).rejects.toThrow('2000000 cells');
  const stating = async (size) => {
    const file = Buffer.from(await withRow(`<row r="2"><c r="A2"><v>1</v></c></row>${' '.repeat(100_000)}`));
    file.writeUInt32LE(size, file.lastIndexOf('xl/worksheets/sheet1.xml') - 22);
    return read(file);
  };
  await expect(stating(100)).rejects.toThrow('damaged');
  const large = zipSync({ 'xl/a.xml': new Uint8Array(70_000) }, { level: 0 });
  const bomb = Buffer.from(large);
  bomb.writeUInt32LE(65 * 2 ** 20, bomb.lastIndexOf('xl/a.xml') - 22);
  await expect(read(bomb)).rejects.toThrow('more than 64 MiB');
  await expect(read(large.subarray(0, 500))).rejects.toThrow('damaged');
});

it('reads lists of ids, with or without a heading', async () => {
  const files = ['u1\r\n\r\n 007 \r\nu1', 'ID\nu1,\n007,', 'Bots in May\nname;Buyer ID\nAl;u1\nBo;007'];
  for (const file of [...files, await workbook({ A: [['u1'], ['007']] })])
    expect(await ids(file)).toEqual(['u1', '007']);
  for (const file of ['u1,Al\nu2,Bo', 'u1;u2', 'u1 u2', 'Customer\nu1', 'u1\nbuyer\nu2', 'buyer\nu1\nTotal']) {
    await expect(ids(file), file).rejects.toThrow(/^row \d.*buyerId/);
  }
  await expect(ids('1\n2\n3\n4\n5\n6')).rejects.toThrow('more than 5 rows');
});
