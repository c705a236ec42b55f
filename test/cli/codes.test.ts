import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readCodes } from '../../src/cli/code-file.ts';
import { ADMIN_KEY } from '../support/api.ts';
import { launch, tempFolder } from '../support/program.ts';
import { eachSetup } from '../support/setups.ts';

const read = async (text) => (await readCodes(Buffer.from(text), {})).map(({ code }) => code);

it.each([
  'AB-1\n007',
  '\ufeffCode\r\n AB-1 \r\n\r\n"007"\r\n',
  "AB-1,,\r'007,,\r,,\r",
  'Name;Access code\nDoe, Jane;AB-1\n"Li; Wei";007\n;\n',
  'sep=;\r\n姓名;邀请码\r\n张伟;AB-1\r\n李娜;007',
  'note\tcodes\n"two\nlines"\tAB-1\nx\t007\n',
])('reads the same codes from %j', async (text) => {
  expect(await read(text)).toEqual(['AB-1', '007']);
});

it.each([
  ['Ticket\nAB-1', '"Ticket" looks like a heading'],
  ['ann,AB-1\nbob,007', 'Put the heading code above'],
  ['code\nAB-1\n\nab 1', '"ab 1" is in row 2 too'],
  ['name,code\nann,', 'must not be empty'],
  ['code\n1.23457E+15', 'a spreadsheet has made'],
  ['code,uses\nA1,0', '0 must be from 1'],
])('refuses %j', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

eachSetup(
  'spillway codes',
  ({ start }) => {
    it('imports, revokes, and exports a file that another sale can import', { tags: 'slow' }, async () => {
      const { api, url } = await start();
      const options = { cwd: tempFolder(), env: { SPILLWAY_URL: url, SPILLWAY_ADMIN_KEY: ADMIN_KEY } };
      const out = async (line: string) => {
        const { code, stdout, stderr } = await launch(['codes', ...line.split(' ')], options).exited;
        expect(code, stderr).toBe(0);
        return stdout;
      };
      const [{ id }, next] = [await api.createSale(), await api.createSale()];
      writeFileSync(join(options.cwd, 'in.csv'), 'code;uses\r\n007;5\r\nLEAKED;\r\n');
      expect(await out(`import ${id} in.csv`)).toBe('Added 2 codes.\n');
      const generated = (await out(`generate ${id} --count 1 --uses 2`)).trim();
      expect(await out(`revoke ${id} leaked`)).toBe('Revoked 1 code.\n');
      await out(`export ${id} -o out.csv`);
      expect(await out(`import ${next.id} out.csv`)).toBe('Added 2 codes. Left out as revoked: 1.\n');
      expect(await out(`list ${next.id}`)).toMatch(new RegExp(`ACTIVE +0 +5 +007\nACTIVE +0 +2 +${generated}\n$`));
    });
  },
  { only: ['embedded'], autostart: false },
);
