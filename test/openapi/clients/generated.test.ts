// @module-tag slow
// `npm run test:clients` runs this. The generator's commands and the Java program are taken from the guide.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { bodyOf, eventually, item, SKU, uniqueId } from '../../support/api.ts';
import { exec, ROOT, tempFolder } from '../../support/program.ts';
import { classpathOf, FRUGAL_JVM } from '../../support/servers/maven.ts';
import { eachSetup } from '../../support/setups.ts';
import { INSTALL_TIMEOUT_MS, installedPython, TOOLS } from './install.ts';

const GUIDE = readFileSync(join(ROOT, 'docs/integrating.md'), 'utf8');
/** More than 32 bits hold. */
const PRICE = 5_000_000_000;

eachSetup(
  'a client from openapi-generator',
  ({ start }) => {
    let generator: string;
    let libraries: string[];
    let python: string;

    beforeAll(async () => {
      const jars = (await classpathOf(join(TOOLS, 'pom.xml'))).split(delimiter);
      generator = jars.find((jar) => basename(jar).startsWith('openapi-generator-cli')) ?? '';
      libraries = jars.filter((jar) => jar !== generator);
      python = await installedPython();
    }, INSTALL_TIMEOUT_MS);

    /** Generates a client, has `run` start its program, and checks what that printed and did. */
    async function shopIn(language: string, run: (cwd: string, args: string[]) => Promise<{ stdout: string }>) {
      const { api, url } = await start();
      const sale = await api.createSale({ items: [item(SKU, { price: PRICE })] });
      const { key } = bodyOf(await api.admin('POST', '/admin/keys', { name: uniqueId('shop'), scope: 'orders' }), 201);
      const cwd = tempFolder();
      writeFileSync(join(cwd, 'openapi.json'), JSON.stringify(bodyOf(await api.get('/openapi.json'))));
      const command = GUIDE.match(new RegExp(`^java -jar \\S+ (generate .* -g ${language} .*)$`, 'm'))?.[1] ?? '';
      const omit = '--global-property=apiDocs=false,modelDocs=false,apiTests=false,modelTests=false';
      await exec('java', [...FRUGAL_JVM, '-jar', generator, ...command.split(' '), omit], { cwd });
      await eventually(async () => {
        const feed = bodyOf(await api.admin('GET', `/admin/sales/${sale.id}/events?events=sale.opened`));
        expect(feed.events).toHaveLength(1);
      });

      const { stdout } = await run(cwd, [url, sale.id, SKU, api.buyer('ann').jwt, key]);

      expect(stdout.trim().split('\n')).toEqual([
        'PAID',
        'already_paid',
        'REFUNDED',
        'SaleFeedEvent',
        'OrderFeedEvent',
      ]);
      expect(await api.orders(sale)).toMatchObject([{ buyerId: 'ann', status: 'REFUNDED', refundedAmount: PRICE }]);
      await api.cleanAudit(sale);
    }

    it('buys, pays and refunds in Java', () =>
      shopIn('java', async (cwd, args) => {
        writeFileSync(join(cwd, 'Shop.java'), GUIDE.match(/^```java\n(.*?)^```/ms)?.[1] ?? '');
        const classpath = ['-cp', [...libraries, 'classes'].join(delimiter)];
        const generated = readdirSync(join(cwd, 'java/src/main'), { recursive: true, encoding: 'utf8' })
          .filter((file) => file.endsWith('.java'))
          .map((file) => join('java/src/main', file));
        const sources = [...generated, 'Shop.java', join(TOOLS, 'Feed.java')];
        await exec('javac', [...FRUGAL_JVM.map((flag) => `-J${flag}`), ...classpath, '-d', 'classes', ...sources], {
          cwd,
        });
        return exec('java', [...FRUGAL_JVM, ...classpath, 'Feed', ...args], { cwd });
      }));

    it('buys, pays and refunds in Python', () =>
      shopIn('python', (cwd, args) =>
        exec(python, [join(TOOLS, 'shop.py'), ...args], { env: { PYTHONPATH: join(cwd, 'python') } }),
      ));
  },
  { only: ['embedded'], autostart: false },
);
