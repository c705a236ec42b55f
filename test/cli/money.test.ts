import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { spanOfDays } from '../../src/api/wall-clock.ts';
import { planRefunds, readRefundRows } from '../../src/cli/orders/refund-file.ts';
import { basket, FESTIVAL, figuresOf } from '../features/orders/festival.ts';
import { ADMIN_KEY, bodyOf, type Json } from '../support/api.ts';
import { linesOf } from '../support/model.ts';
import { checkoutOf } from '../support/orders.ts';
import { launch, tempFolder } from '../support/program.ts';
import { eachSetup } from '../support/setups.ts';

it.each([
  ['2027-02-06', 'Asia/Kathmandu', '2027-02-05T18:15', 24],
  ['2024-11-03', 'America/New_York', '2024-11-03T04:00', 25],
  // Here the clocks skipped midnight, and in Samoa the whole day.
  ['2024-09-08', 'America/Santiago', '2024-09-08T04:00', 23],
  ['2011-12-30', 'Pacific/Apia', '2011-12-30T10:00', 0],
])('finds the day %s in %s', (day, zone, start, hours) => {
  const { from, to } = spanOfDays(day, day, zone);
  expect([from, (Date.parse(to) - Date.parse(from)) / 3_600_000]).toEqual([`${start}:00.000Z`, hours]);
});

const ID = '019b76da8f00c1d2e3f4a5b6c7d8e9f0';
const ORDER: Json = {
  status: 'PAID',
  currency: 'CNY',
  payments: [{ applied: true }],
  lines: [
    { sku: 'adult', quantity: 3, refundedQuantity: 1, unitPrice: 5000 },
    { sku: 'child', quantity: 1, refundedQuantity: 0, unitPrice: 2000 },
  ],
  timeline: [{ refundId: 'old', quantity: 1, amount: 5000, lines: linesOf({ adult: 1 }) }],
};

async function plan(rows: string[], choices = {}) {
  const text = ['订单号;Refund ID;sku;qty;退款金额;restock', ...rows.map((row) => `${ID};${row}`)].join('\r\n');
  const [ofOrder] = await readRefundRows(Buffer.from(text), {});
  return planRefunds(ORDER, ofOrder, { restock: false, allowFees: false, ...choices });
}

it('makes one refund of the rows with one id, and passes over what is recorded', async () => {
  const rows = ['r1;adult;1;49,50;是', 'old;adult;1;¥50.00;', 'r2;;;;', 'r1;child;;20;yes'];
  expect(await plan(rows, { allowFees: true })).toEqual({
    known: 1,
    refunds: [
      { refundId: 'r1', lines: linesOf({ adult: 1, child: 1 }), amount: 6950, fee: 50, restock: true },
      { refundId: 'r2', lines: linesOf({ adult: 1 }), amount: 5000, fee: 0, restock: false },
    ],
  });
});

it.each([
  [['r;;;50;'], /^row 2, column E .*--allow-fees/],
  [['r;adult;1;5000;'], /more than the CN¥50.00 paid/],
  [['r;adult;1;;', 'r;adult;1;;'], /^row 3.*Row 2 has the same order/],
  [['r;adult;1;50;', 'r;child;1;;'], /each an amount/],
  [['r;adult;2;;', 's;adult;;;'], /^row 3.*the 0 not yet refunded/],
  [['r;;;;', 's;;;;'], /^row 3.*REFUNDED cannot be refunded/],
  [['r;;1;;'], /Name their SKUs/],
  [['old;child;1;;'], /a different refund with this id/],
])('refuses the refunds %j', (rows, message) => expect(plan(rows)).rejects.toThrow(message));

eachSetup(
  'the commands for money',
  ({ start }) => {
    it('reduce, refund, cancel a sale and export the books', { tags: 'slow' }, async () => {
      const { api, url } = await start();
      const options = { cwd: tempFolder(), env: { SPILLWAY_URL: url, SPILLWAY_ADMIN_KEY: ADMIN_KEY } };
      const run = async (line: string, expected = 0) => {
        const { code, stdout, stderr } = await launch(line.split(' '), options).exited;
        expect(code, stderr).toBe(expected);
        return stdout + stderr;
      };
      const sale = await api.createSale(FESTIVAL);
      const [a, b] = await Promise.all([1, 2].map(() => api.buyer().order(sale, basket({ adult: 2, child: 2 }))));
      expect(await run(`orders reduce ${a.id} --keep adult=1 --keep child=2`)).toContain('2 × child, for CN¥90.00');
      for (const order of [a, b]) bodyOf(await checkoutOf(api).pay(order));
      const refund = `orders refund ${a.id} --refund-id r --restock --line child=1 --amount 19.5`;
      expect(await run(refund)).toContain('1 of 3. Returned: CN¥19.50.');
      expect(await run(`sale cancel ${sale.id} --reason Rain`)).toContain('2 orders as due a refund of CN¥210.00');

      const save = (...rows: string[]) => writeFileSync(join(options.cwd, 'r.csv'), rows.join('\n'));
      const rows = ['orderId,refundId,amount', `${a.id},r1,70`, `${b.id},r2,140.00`];
      save(...rows, `${ID},r3,1`);
      expect(await run('orders refunds r.csv', 1)).toMatch(/r\.csv: row 4, column A .*no such order/);
      save(...rows);
      expect(await run('orders refunds r.csv')).toContain('Recorded 2 refunds. Already recorded: 0.');
      expect(await run('orders refunds r.csv')).toContain('Recorded 0 refunds. Already recorded: 2.');
      expect(await figuresOf(api).money(sale)).toMatchObject({ refundDue: 0, refunded: 22_950, net: 50 });
      expect((await run('money yesterday today --zone Pacific/Kiritimati')).match(/,(payment|refund),/g)).toHaveLength(
        5,
      );
    });
  },
  { autostart: false, only: ['embedded'] },
);
