// @module-tag slow
// `npm run test:clients` runs this. With SCHEMATHESIS_SEED, schemathesis tries other input.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { OPERATIONS } from '../../../src/http/openapi/operations.ts';
import { ADMIN_KEY, type Api, bodyOf, type Json, SKU, saleDefinition, secondsFromNow } from '../../support/api.ts';
import { exec, tempFolder } from '../../support/program.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eachSetup, WITH_REDIS } from '../../support/setups.ts';
import { INSTALL_TIMEOUT_MS, installedPython, TOOLS } from './install.ts';

const RUN_TIMEOUT_MS = 600_000;
const CHECKS = [
  'not_a_server_error',
  'status_code_conformance',
  'content_type_conformance',
  'response_headers_conformance',
  'response_schema_conformance',
];
const OPTIONS = [
  `--checks=${CHECKS}`,
  `--seed=${process.env.SCHEMATHESIS_SEED ?? 1}`,
  '--phases=coverage,fuzzing',
  '--max-examples=10',
  '--max-redirects=0',
  '--request-timeout=60',
  '--generation-database=none',
  '--suppress-health-check=all',
  '--warnings=off',
  '--no-shrink',
  '--no-color',
];

/** Sales of each kind, with orders and places, so that calls get past `unknown_sale`. */
async function furnish(api: Api) {
  const ann = api.buyer('ann');
  const plain = await api.createSale({ stock: 1_000, limitPerBuyer: 100 });
  const waitlist = await api.createSale({ stock: 1, waitlist: true });
  const draw = await api.createSale({ mode: 'draw', drawAt: secondsFromNow(1_800) });
  const room = await api.createSale({ room: { opensAt: secondsFromNow(-120), admitPerMinute: 600 } });
  const orders = [await api.buyer('bob').order(waitlist)];
  for (let count = 0; count < 10; count++) orders.push(await ann.order(plain, { quantity: 2 }));
  for (const { id } of orders.slice(0, 4)) {
    bodyOf(await api.admin('POST', `/admin/orders/${id}/pay`, { paymentId: `for-${id}` }));
  }
  for (const { id } of [waitlist, draw]) bodyOf(await ann.send('POST', '/seckill/line', { saleId: id, skus: [SKU] }));
  const spare = [await api.createSale(), await api.createSale(), await api.createSale()];
  const { startsAt, endsAt } = plain.definition;
  return {
    key: ADMIN_KEY,
    jwt: ann.jwt,
    definition: saleDefinition(),
    fields: { sku: SKU, skus: [SKU], buyerId: ann.id, startsAt, endsAt, payBy: secondsFromNow(3_000) },
    sales: [plain, waitlist, draw, room].map(({ id }) => id),
    spareSales: spare.map(({ id }) => id),
    orders: orders.map(({ id }) => id),
    tokens: { [plain.id]: (await ann.token(plain)).token },
  };
}

eachSetup(
  'schemathesis',
  ({ spawn }) => {
    let python: string;
    beforeAll(async () => {
      python = await installedPython();
    }, INSTALL_TIMEOUT_MS);

    it('finds no server error, and no answer that breaks the schema', { timeout: RUN_TIMEOUT_MS }, async () => {
      const { api, url, output } = await spawn({ SPILLWAY_LOG_LEVEL: 'info' });
      const receiver = await startReceiver();
      await receiver.register(api);
      const given = { ...(await furnish(api)), receiver: receiver.url, webhook: receiver.id };
      const cwd = tempFolder();
      const env = {
        SCHEMATHESIS_HOOKS: join(TOOLS, 'hooks.py'),
        PYTHONDONTWRITEBYTECODE: '1',
        GIVEN: JSON.stringify(given),
      };

      // Random settings would pause or shed the other calls, so they come last.
      for (const filter of ['--exclude-operation-id', '--include-operation-id']) {
        const args = ['-m', 'schemathesis.cli', 'run', `${url}/openapi.json`, ...OPTIONS, filter, 'updateSettings'];
        await exec(python, args, { cwd, env, timeout: RUN_TIMEOUT_MS }).catch(({ stdout, stderr }) => {
          const errors = output()
            .split('\n')
            .filter((line) => line.includes('"err"'));
          throw new Error([stdout, stderr, ...errors].join('\n'));
        });
      }

      const answers = readFileSync(join(cwd, 'answers.txt'), 'utf8');
      const ids = Object.values(OPERATIONS).map(([id]) => id);
      const without = (status: string) => ids.filter((id) => !new RegExp(`^${id} ${status}`, 'm').test(answers));
      expect(without(''), 'never called').toEqual([]);
      expect(without('2').length, `never succeeded: ${without('2')}`).toBeLessThan(ids.length / 4);
      const { webhooks } = bodyOf(await api.admin('GET', '/admin/webhooks'));
      expect(new Set(webhooks.map((webhook: Json) => webhook.url))).toEqual(new Set([receiver.url]));
    });
  },
  { only: WITH_REDIS, autostart: false },
);
