// The console's conversions, which need no browser.
import { expect, it } from 'vitest';
import { SALE_DEFAULTS, SaleInput } from '../../src/api/sales.ts';
import { PLAIN, readDraft, textOf } from '../../web/console/forms/fields.ts';
import { toMajor, toMinor } from '../../web/console/money.ts';
import { draftOf, inZone, readSale, rebase } from '../../web/console/sale/draft.ts';
import { ROW_FIELDS, SALE_FIELDS } from '../../web/console/sale/fields.ts';
import { fromWall, span, ZONES } from '../../web/console/time.ts';
import { chooseLanguage } from '../../web/console/words/language.ts';
import { type Json, saleDefinition } from '../support/api.ts';
import { festivalFields } from '../support/festival-sale.ts';

const pathsOf = ({ properties }: Json): string[] =>
  Object.entries<Json>(properties).flatMap(([name, field]) =>
    field.properties ? pathsOf(field).map((path) => `${name}.${path}`) : [name],
  );

it('has an input for every field of a sale', () => {
  expect([...Object.keys(ROW_FIELDS), ...SALE_FIELDS.map(({ path }) => path)].sort()).toEqual(
    pathsOf(SaleInput).sort(),
  );
  for (const [list, fields] of Object.entries(ROW_FIELDS))
    expect(fields.map(({ path }) => path).sort()).toEqual(pathsOf(SaleInput.properties[list].items).sort());
});

it("keeps pools and slots through a change of zone and somebody else's edit", () => {
  const sale = { ...SALE_DEFAULTS, ...saleDefinition(festivalFields()), id: 'fair' };
  const draft = { ...draftOf(sale), zone: 'UTC' };
  expect(readSale(draft).definition).toMatchObject({ pools: sale.pools, slots: sale.slots, items: sale.items });
  draft.pools[0].typed = { stock: '150' };
  draft.slots[1].typed = { endsAt: '2097-02-06T12:00' };
  const hall = { id: 'hall', stock: 5 };
  const merged = rebase(inZone(draft, 'Asia/Shanghai'), {
    ...sale,
    pools: [hall, { id: 'park', stock: 120, paid: 1 }],
  });
  expect(merged.faults).toEqual({ 'pools[1].stock': expect.stringContaining('120') });
  const { pools, slots } = readSale(merged.draft).definition;
  expect(pools).toEqual([hall, { id: 'park', stock: 150 }]);
  expect(slots[1].endsAt).toBe('2097-02-06T12:00:00.000Z');
});

it('writes ids on one line, and reads the same ones back', () => {
  const field = { path: 'ids', label: '', kind: 'names', optional: true } as const;
  const stored = { ids: ['adult', 'a, child', 'say "x"', ' 成人、儿童'] };
  const read = (ids: string) => readDraft([field], { stored, typed: { ids } }, PLAIN).value;
  expect([read(textOf(field, { stored, typed: {} }, PLAIN)), read(' ')]).toEqual([stored, {}]);
});

it.each([
  ['19.99', 'USD', 1999],
  ['0.07', 'EUR', 7],
  ['1.005', 'KWD', 1005],
  ['1500', 'JPY', 1500],
  ['15000.00', 'IDR', 1_500_000],
])('converts %s %s exactly', (text, currency, minor) => {
  expect([toMinor(text, currency), toMajor(minor, currency)]).toEqual([minor, text]);
});

it.each([
  ['1.005', 'USD'],
  ['1.000', 'EUR'],
  ['1,000', 'USD'],
  ['0.5', 'JPY'],
  ['1e3', 'USD'],
  ['-1', 'USD'],
])('refuses %s %s', (text, currency) => {
  expect(() => toMinor(text, currency)).toThrow(RangeError);
});

it('reads times around a change of the clocks', () => {
  expect(fromWall('2027-03-28T03:30', 'Europe/Berlin')).toBe('2027-03-28T01:30:00.000Z');
  expect(fromWall('2027-10-31T02:30', 'Europe/Berlin')).toBe('2027-10-31T00:30:00.000Z');
  expect(() => fromWall('2027-03-28T02:30', 'Europe/Berlin')).toThrow('never show');
});

it("keeps the types of a claim's values, and the fields that it does not show", () => {
  const field = { path: 'rule.oneOf', label: '', kind: 'values' } as const;
  const stored = { unseen: 1, rule: { claim: 'tier', oneOf: ['gold', 3, '3', true, 'true', '007', ' a', '', '"b"'] } };
  const typed = { [field.path]: textOf(field, { stored, typed: {} }, PLAIN) };
  expect(readDraft([field], { stored, typed }, PLAIN)).toEqual({ value: stored, faults: {} });
});

const typedAs = (kind: Json, text: string) =>
  readDraft([{ path: 'x', label: '', kind }], { stored: {}, typed: { x: text } }, PLAIN);

it.each<[Json, string, unknown]>([
  ['ids', 'bot2 ', ['bot2']],
  ['ids', 'bot5, bot6;bot7\tbot8\r\n\r\n张伟，李娜\u200b,', ['bot5', 'bot6', 'bot7', 'bot8', '张伟', '李娜']],
  ['ids', '"Ann Lee", "a,b ",auth0|7, "say ""x"""', ['Ann Lee', 'a,b ', 'auth0|7', 'say "x"']],
  ['lines', ' 10.0.0.1 10.0.0.2,\u00a0::1\n', ['10.0.0.1', '10.0.0.2', '::1']],
  [undefined, '\ufeffre_1 ', 're_1'],
])('reads pasted %s as meant: %j', (kind, text, x) => {
  expect(typedAs(kind, text)).toEqual({ value: { x }, faults: {} });
});

it('refuses a list of ids that could mean two things', () => {
  expect(typedAs('ids', 'bot5 bot6').faults.x).toMatch(/has a space/);
  expect(typedAs('ids', '"bot5, bot6').faults.x).toMatch(/not closed/);
});

it.each([
  [undefined, '\u200b re_1\u00a0\t', 're_1'],
  ['capitals', ' ｊｐｙ', 'JPY'],
  ['whole', '１５ ', 15],
  ['prose', ' Two\nlines ', ' Two\nlines '],
] as const)('reads pasted text of the kind %s as it was meant', (kind, text, value) => {
  const read = readDraft([{ path: 'it', label: '', kind }], { stored: {}, typed: { it: text } }, PLAIN);
  expect(read).toEqual({ value: { it: value }, faults: {} });
});

it('names lengths of time and zones as people do', () => {
  expect([0, 1, 5_400, 2_592_000].map(span)).toEqual(['0 seconds', '1 second', '1 hour 30 minutes', '30 days']);
  expect(ZONES).toEqual(expect.arrayContaining(['Asia/Kolkata', 'Europe/Kyiv']));
  for (const zone of ['Asia/Calcutta', 'Europe/Kiev']) expect(ZONES).not.toContain(zone);
});

it('speaks the first language that it knows', () => {
  const tags = [[null, 'de', 'zh-Hans-CN', 'en'], ['EN', 'zh'], ['fr']];
  expect(tags.map(chooseLanguage)).toEqual(['zh', 'en', 'en']);
});

it("keeps a shop's own pairs exactly, and refuses a line that is none", () => {
  const field = { path: 'metadata', label: '', kind: 'pairs' } as const;
  const stored = { metadata: { erp: 'a=b', 'x=y': ' two\nlines', '"q"': '"q"', empty: '' } };
  const read = (text: string) => readDraft([field], { stored, typed: { metadata: text } }, PLAIN);
  expect(read(textOf(field, { stored, typed: {} }, PLAIN))).toEqual({ value: stored, faults: {} });
  expect(read('erp 7').faults.metadata).toContain('name = value');
  expect(read('a=1\na = 2').faults.metadata).toContain('twice');
});
