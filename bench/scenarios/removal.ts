import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Scenario } from '../harness/compare.ts';
import type { Shop } from '../harness/shop.ts';
import type { Spillway } from '../harness/stage.ts';
import { fillLine } from './places.ts';

const SHARE = 5;

export const removal: Scenario = {
  title: 'A fifth of the entrants of a draw, removed by `spillway line remove --file` (target: 10,000 in 10 s)',
  unit: 's',
  size: 50_000,
  async run(stage, { size, repeats }) {
    const shop = await stage.startSpillway('redis-postgres');
    const runs: number[] = [];
    for (let repeat = 0; repeat < repeats; repeat++) runs.push(await measure(stage.program, shop, size));
    return {
      results: [],
      figures: [{ name: `Removing ${Math.ceil(size / SHARE)} of ${size}`, unit: 's', runs, aim: 10 }],
    };
  },
};

/** The time includes starting the command and reading the file. */
async function measure(program: Spillway, shop: Shop, size: number): Promise<number> {
  const saleId = `removal-${randomBytes(4).toString('hex')}`;
  const draw = { mode: 'draw', drawAt: new Date(Date.now() + 3_600_000).toISOString() };
  await fillLine(shop, saleId, size, draw, 100, '200 ENTERED');
  const env = { SPILLWAY_URL: shop.url, SPILLWAY_ADMIN_KEY: shop.adminKey };
  const run = (...args: string[]) =>
    promisify(execFile)(program.runtime, [program.script, 'line', ...args], { env, maxBuffer: 2 ** 30 });
  const [heading, ...rows] = (await run('export', saleId)).stdout.trimEnd().split('\r\n');
  const bots = rows.filter((_, index) => index % SHARE === 0);
  const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
  try {
    const file = join(folder, 'bots.csv');
    await writeFile(file, [heading, ...bots].join('\r\n'));
    const startedAt = performance.now();
    const { stdout } = await run('remove', saleId, '--file', file, '--reason', 'Benchmark', '--json');
    const seconds = (performance.now() - startedAt) / 1000;
    if (JSON.parse(stdout).removed !== bots.length) throw new Error(`Not all ${bots.length} were removed: ${stdout}`);
    await shop.audit(saleId);
    return seconds;
  } finally {
    await rm(folder, { recursive: true });
  }
}
