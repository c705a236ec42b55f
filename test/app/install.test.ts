// @module-tag slow
import { readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { exec, launchDemo, ROOT, tempFolder } from '../support/program.ts';

// These need the npm registry and take minutes, so `npm run test:install` runs them and no other script does.
const TIMEOUT_MS = 600_000;

async function expectToSellAfterInstalling(source: string) {
  const cwd = tempFolder();
  // Without it npm would look for a project in the folders above.
  writeFileSync(join(cwd, 'package.json'), '{}');
  await exec('npm', ['install', '--no-audit', '--no-fund', source], { cwd, timeout: TIMEOUT_MS });

  const demo = await launchDemo({ cwd, program: join(cwd, 'node_modules/.bin/spillway') });
  expect(await demo.paste()).toMatchObject({ status: 'SUCCESS', order: { sku: 'lantern-red' } });

  const script = `import { createClient } from 'spillway/client';
    console.log((await createClient({ url: '${demo.url}' }).sale('demo')).state);`;
  expect((await exec(process.execPath, ['--input-type=module', '-e', script], { cwd })).stdout).toBe('OPEN\n');
  expect((await demo.stop('SIGTERM')).code).toBe(0);
}

test('installed from `npm pack`, the demo sells an item', { timeout: TIMEOUT_MS }, async () => {
  const folder = tempFolder();
  await exec('npm', ['pack', '--pack-destination', folder], { cwd: ROOT });
  const [tarball = ''] = readdirSync(folder);

  // The demo never loads the gate's scripts, so it would not notice their absence.
  const { stdout: packed } = await exec('tar', ['-tzf', join(folder, tarball)]);
  const scripts = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((name) => name.endsWith('.lua'));
  expect(packed.split('\n')).toEqual(expect.arrayContaining(scripts.map((name) => `package/dist/${name}`)));

  await expectToSellAfterInstalling(join(folder, tarball));
});

test('installed from a git URL of the last commit, the demo sells an item', { timeout: TIMEOUT_MS }, async () => {
  const { stdout: commit } = await exec('git', ['rev-parse', 'HEAD'], { cwd: ROOT });
  await expectToSellAfterInstalling(`git+${pathToFileURL(resolve(ROOT))}#${commit.trim()}`);
});
