// @module-tag slow
import { expect, it } from 'vitest';
import { ADMIN_KEY, bodyOf, SKU } from '../support/api.ts';
import { launch, tempFolder } from '../support/program.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup(
  'the commands that do what the console does',
  ({ start }) => {
    async function connect() {
      const { api, url } = await start();
      const options = { cwd: tempFolder(), env: { SPILLWAY_URL: url, SPILLWAY_ADMIN_KEY: ADMIN_KEY } };
      const run = (line: string, ...more: string[]) => launch([...line.split(' '), ...more], options).exited;
      const out = async (line: string, ...more: string[]) => {
        const { code, stdout, stderr } = await run(line, ...more);
        expect(code, stderr).toBe(0);
        return stdout;
      };
      return { api, run, out };
    }

    it('find and change orders, and show who did', async () => {
      const { api, run, out } = await connect();
      const sale = await api.createSale();
      const { id } = await api.buyer('ann').order(sale);
      expect(await out('orders find', ' ann ')).toMatch(
        new RegExp(`^${id} +${sale.id} +UNPAID +1 +CN¥99.00 +ann +1 × ${SKU}$`, 'm'),
      );
      expect(await out(`orders extend ${id} --until 1h`)).toContain('must be paid by');
      expect(await out(`orders cancel ${id}`)).toBe(`${id} is CANCELLED.\n`);
      bodyOf(await api.admin('POST', `/admin/orders/${id}/pay`, { paymentId: 'p' }));
      expect(await out('orders list --status refund_due')).toContain(id);
      expect(await out(`orders reinstate ${id}`)).toBe(`${id} is PAID.\n`);
      expect((await run(`orders refund ${id} --refund-id r`)).stderr).toContain('--restock or --write-off');
      expect(await out(`orders refund ${id} --refund-id r --write-off`)).toContain('REFUNDED. Units refunded: 1 of 1.');
      expect(await api.stock(sale)).toMatchObject({ writtenOff: 1 });
      expect(await out(`orders show ${id}`)).toMatch(/order\.refunded +admin/);
      expect(await out(`activity --sale ${sale.id} --limit 1`)).toMatch(
        /admin {2}order\.refund .*~ status: "PAID" -> "REFUNDED".*There are more/s,
      );
    });

    it('change blocks, settings, webhooks and keys', async () => {
      const { api, run, out } = await connect();
      expect((await run('blocks add a,b')).stderr).toContain('may be several ids');
      expect(await out('blocks add a b --range 203.0.113.0/24')).toBe('Blocked 3.\n');
      expect(await out('blocks remove a c')).toBe('Unblocked 1. Were not blocked: 1.\n');
      expect((await run('settings set pause=true')).stderr).toContain('pause is not one of the settings: paused');
      await out('settings set buyerRate.requests=20 corsOrigins=https://a.example,https://b.example');
      expect(bodyOf(await api.admin('GET', '/admin/settings'))).toMatchObject({
        buyerRate: { requests: 20, windowSeconds: 10 },
        corsOrigins: ['https://a.example', 'https://b.example'],
        blockedBuyers: ['b'],
      });

      const secret = await out('webhooks set shop http://127.0.0.1:9/a --events order.paid');
      const moved = JSON.parse(await out('webhooks set shop http://127.0.0.1:9/b --json'));
      expect(moved).toMatchObject({ url: 'http://127.0.0.1:9/b', events: ['order.paid'], secret: secret.trim() });
      expect(await out('webhooks rotate shop')).not.toBe(secret);
      expect(await out('webhooks delete shop')).toBe('Deleted shop.\n');

      await out('keys create night --scope orders --expires 12h --sale a --sale b');
      expect(await out('keys list')).toMatch(/^night +orders .*Z +a, b$/m);
    });
  },
  { autostart: false, only: ['embedded'] },
);
