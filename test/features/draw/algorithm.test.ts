import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { drawLots, finalList, ticketOf } from '../../../src/features/draw/shuffle.ts';
import { verifyDraw } from '../../../src/features/draw/verify/index.ts';
import { ROOT } from '../../support/program.ts';
import { streamOf } from './beacon-draws.ts';
import { proofFor, ticketFor, toRows, toText } from './second-opinion.ts';

const documented = /```jsonl\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/draw-proofs.md'), 'utf8'))?.[1] ?? '';
const [heading, ...places] = toRows(documented);
const [first, ...others] = places;
const ids = (count) => Array.from({ length: count }, (_, index) => String(index + 1).padStart(32, '0'));

const check = (content, published = {}) => verifyDraw(streamOf(content), published);
const codes = async (content, published = {}) => (await check(content, published)).findings.map(({ code }) => code);

it("gives the documented proof, by the engine's code and by the documented steps", async () => {
  expect(toText(proofFor(heading, places))).toBe(documented);
  for (const ticket of [ticketFor, ticketOf]) {
    expect(ids(5).map(ticket).sort()).toEqual(places.map((place) => place.ticket));
  }
  const blank = places.map((place) => ({ ...place, rank: 0, won: null })).reverse();
  const drawn = await finalList(blank);
  await drawLots(heading.seed, heading, drawn);
  expect(drawn).toMatchObject({ listHash: heading.listHash, list: places });
});

it('agrees with the documented steps on a proof of many chunks, and on an empty one', async () => {
  const stock = ['红灯笼', '"gold"'].map((sku) => ({ sku, units: 500 }));
  const skus = stock.map(({ sku }) => sku);
  const many = ids(6_000).map((id, n) => ({ ticket: ticketFor(id), quantity: 1 + (n % 3), skus: skus.slice(n % 2) }));
  expect(await check(toText(proofFor({ ...heading, stock }, many)))).toMatchObject({ ok: true, places: 6_000 });
  expect(await check(toText(proofFor(heading, [])))).toMatchObject({ ok: true, places: 0, winners: 0 });
});

it.each([
  ['a repeated ticket', proofFor(heading, [first, ...places]), 'duplicate_ticket'],
  ['a list out of order', [heading, ...others, first], 'list_unsorted'],
  ['a changed rank', [heading, { ...first, rank: 99 }, ...others], 'wrong_rank'],
  ['a changed wish', [heading, { ...first, quantity: 7 }, ...others], 'list_mismatch'],
  ['a wrong count', [{ ...heading, places: 6 }, ...places], 'count_mismatch'],
  ['a SKU stocked twice', [{ ...heading, stock: [...heading.stock, heading.stock[0]] }, ...places], 'damaged'],
  ['a SKU that is not stocked', [heading, { ...first, skus: ['other'] }, ...others], 'damaged'],
  [
    'a quantity as text, which hashes alike',
    [heading, { ...first, quantity: `${first.quantity}` }, ...others],
    'damaged',
  ],
  [
    'SKUs joined by a tab, which hash alike',
    [heading, ...places.map((p) => ({ ...p, skus: [p.skus.join('\t')] }))],
    'damaged',
  ],
])('finds %s', async (_, rows, code) => {
  expect(await codes(toText(rows))).toContain(code);
});

it('names the line at which a proof was cut off', async () => {
  expect(await check(documented.slice(0, -9))).toMatchObject({
    ok: false,
    winners: null,
    findings: [{ code: 'damaged', detail: expect.stringContaining('Line 6') }],
  });
});

it('compares every part of a receipt', async () => {
  const receipt = { saleId: heading.saleId, seedHash: heading.seedHash, ...places.find((p) => p.skus.length > 1) };
  const withChanged = (fields) => codes(documented, { receipt: { ...receipt, ...fields } });
  expect(await withChanged({})).toEqual([]);
  expect(await withChanged({ saleId: 'other' })).toEqual(['receipt_other_sale']);
  expect(await withChanged({ seedHash: '0'.repeat(64) })).toEqual(['seed_not_on_receipt']);
  for (const fields of [{ quantity: 9 }, { skus: receipt.skus.toReversed() }, { placeId: 'f'.repeat(32) }]) {
    expect(await withChanged(fields)).toEqual(['receipt_mismatch']);
  }
});

it('says why a file is no proof, or no receipt', async () => {
  await expect(check('\n')).rejects.toThrow('is empty');
  await expect(check('<html>')).rejects.toThrow('does not start with the heading');
  await expect(check(toText([{ ...heading, algorithm: 'next' }]))).rejects.toThrow('knows only spillway-draw-1');
  await expect(check(Buffer.from(`\ufeff${documented}`, 'utf16le'))).rejects.toThrow('not UTF-8');
  await expect(check('x'.repeat(5_000_000))).rejects.toThrow('a line has over');
  await expect(check(documented, { receipt: { joinedAt: '' } })).rejects.toThrow('this place was in no draw');
  await expect(check(documented, { receipt: {} })).rejects.toThrow('ticket is required');
});
