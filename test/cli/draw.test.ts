import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseSaleFile } from '../../src/cli/sale/file.ts';
import { createClient } from '../../src/client/index.ts';
import { reachDrawTime } from '../features/draw/draw-time.ts';
import { proofFor, toRows, toText } from '../features/draw/second-opinion.ts';
import { ADMIN_KEY, eventually, item, mintJwt, SKU, saleDefinition, secondsFromNow } from '../support/api.ts';
import { launch, tempFolder } from '../support/program.ts';
import { eachSetup } from '../support/setups.ts';

function shell(url: string, env = {}) {
  const cwd = tempFolder();
  const run = (line: string) => launch(line.split(' '), { cwd, env: { SPILLWAY_URL: url, ...env } }).exited;
  const save = (name: string, text: string) => writeFileSync(join(cwd, name), text);
  return { run, save, read: (name: string) => readFileSync(join(cwd, name), 'utf8') };
}

eachSetup(
  'the line, from the command line and the client',
  ({ start }) => {
    it('verifies a real draw without a key, and rejects forgeries of it', { tags: 'slow' }, async () => {
      const instance = await start();
      const { url, api } = instance;
      const { run, save, read } = shell(url);
      const items = [item(SKU, { stock: 2 }), item('金', { stock: 1 })];
      const sale = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(600), items });
      const clients = Array.from({ length: 8 }, (_, n) => createClient({ url, jwt: mintJwt(`entrant-${n}`) }));
      const places = await Promise.all(clients.map((each) => each.joinLine({ saleId: sale.id, skus: [SKU, '金'] })));
      const anyone = createClient({ url });
      const seedHash = (await anyone.sale(sale.id)).draw?.seedHash ?? '';
      await reachDrawTime(instance, sale);
      await eventually(async () => expect(await api.orders(sale)).toHaveLength(3));
      await eventually(async () => expect((await anyone.sale(sale.id)).draw?.stage).toBe('drawn'));

      expect(await run(`draw proof ${sale.id} -o proof`)).toMatchObject({ code: 0, stderr: '' });
      const [heading, ...list] = toRows(read('proof'));
      expect(toText(proofFor(heading, list))).toBe(read('proof'));
      const [order] = await api.orders(sale);
      const place = places.find(({ id }) => id === order.id);
      const mine = list.find(({ ticket }) => ticket === place?.receipt?.ticket);
      save('place', `\ufeff${JSON.stringify(place, null, 2).replaceAll('\n', '\r\n')}`);
      save('receipt', JSON.stringify(place?.receipt));
      save('windows', `\ufeff${read('proof').replaceAll('\n', '\r\n')}`);

      const sound = await run(`draw verify proof --receipt receipt --seed-hash ${seedHash.toUpperCase()}`);
      expect(sound).toMatchObject({ code: 0, stdout: expect.stringContaining('verifies: 8 places, 3 winners') });
      expect(sound.stdout).toContain(`rank ${mine.rank} of 8, and won 1 of "${order.sku}"`);
      expect(await run(`draw verify windows --receipt place --seed-hash ${seedHash}`)).toEqual(sound);

      async function findings(rows, options = '') {
        save('forged', toText(rows));
        const { code, stdout } = await run(`draw verify forged --json${options}`);
        expect(code).toBe(2);
        return JSON.parse(stdout).findings.map((finding) => finding.code);
      }
      const reseeded = { ...heading, seed: 'a'.repeat(64) };
      expect(await findings([reseeded, ...list])).toContain('seed_mismatch');
      expect(await findings(proofFor(reseeded, list), ` --seed-hash ${seedHash}`)).toEqual(['seed_not_published']);

      const loser = list.find(({ won }) => won === null);
      const swapped = list.map((row) => ({ ...row, won: row === loser ? mine.won : row === mine ? null : row.won }));
      expect(await findings([heading, ...swapped])).toEqual(['wrong_winner']);

      const fewer = list.filter((row) => row !== mine);
      expect(await findings([heading, ...fewer])).toEqual(expect.arrayContaining(['count_mismatch', 'list_mismatch']));
      expect(await findings(proofFor(heading, fewer), ' --receipt place')).toEqual(['receipt_missing']);
      expect(await run('draw verify forged')).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('Nothing published beforehand was given'),
      });

      expect(await run('draw verify absent')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('Cannot read'),
      });
      expect(await run('draw verify proof --seed-hash=')).toMatchObject({ code: 1, stdout: '' });
    });

    it('joins, reads and leaves a waitlist', async () => {
      const { url, api } = await start();
      const sale = await api.createSale({ waitlist: true, stock: 0 });
      const client = createClient({ url, jwt: mintJwt('waiter') });
      expect(await client.place(sale.id)).toBeNull();
      await expect(client.place('absent')).rejects.toMatchObject({ code: 'unknown_sale' });
      const place = await client.joinLine({ saleId: sale.id, skus: [SKU] });
      expect(place).toMatchObject({ status: 'WAITING', position: 1 });
      expect(await client.place(sale.id)).toEqual(place);
      expect(await client.leaveLine(sale.id)).toMatchObject({ id: place.id, status: 'LEFT' });
      await expect(client.drawProof(sale.id)).rejects.toMatchObject({ code: 'not_drawn' });
    });

    it("shows the line, and prints a draw's definition that applies as no change", { tags: 'slow' }, async () => {
      const { url, api } = await start();
      const { run, save } = shell(url, { SPILLWAY_ADMIN_KEY: ADMIN_KEY });
      const fields = {
        mode: 'draw',
        drawAt: secondsFromNow(600),
        waitlist: true,
        ordersPerMinute: 30,
        showStock: false,
        eligibility: { claim: 'tier', oneOf: ['gold', 2, '2', 1.5, true, 'true'] },
        presale: { claim: 'member', startsAt: secondsFromNow(-600) },
      };
      save('raffle.json', JSON.stringify(saleDefinition(fields)));
      expect(await run('sale apply raffle.json')).toMatchObject({ code: 0, stderr: '' });
      const { body: sale } = await api.admin('GET', '/admin/sales/raffle');
      expect(sale).toMatchObject(fields);
      save('again.yaml', (await run('sale show raffle --definition')).stdout);
      expect((await run('sale apply again.yaml')).stdout).toContain('Nothing changes');

      await createClient({ url, jwt: mintJwt('ann', { tier: 2 }) }).joinLine({ saleId: 'raffle', skus: [SKU] });
      const shown = new RegExp(`waiting +1\ndraw +open\nseedHash +${sale.draw.seedHash}\n\n.* KEPT `);
      expect((await run('sale show raffle')).stdout).toMatch(shown);
    });
  },
  { only: ['embedded'], autostart: false },
);

it('refuses a claim value whose type is in doubt', () => {
  for (const typed of ['007', 'True', '1.0', 'null', '12345678901234567890']) {
    const text = JSON.stringify(saleDefinition({ eligibility: { claim: 'tier', oneOf: ['?'] } })).replace('"?"', typed);
    expect(() => parseSaleFile(Buffer.from(text), 'sale.yaml')).toThrow('could be text or not');
  }
});
