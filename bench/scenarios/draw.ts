import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSigner } from 'fast-jwt';
import { request } from 'undici';
import { newSeed } from '../../src/features/draw/shuffle.ts';
import { DrawSigner } from '../../src/features/draw/signer.ts';
import { commitBatch } from '../../src/ledger/commit/commit-batch.ts';
import type { Database } from '../../src/platform/sql/database.ts';
import { migrate } from '../../src/platform/sql/migrations/migrate.ts';
import { openDatabase } from '../../src/platform/sql/open.ts';
import type { Command, Join } from '../../src/sale/commands.ts';
import { decide } from '../../src/sale/decide.ts';
import { roundFor } from '../../src/sale/line/beacon.ts';
import { CHAIN, INFO, signRound } from '../../test/features/draw/test-chain.ts';
import { defineOf, HOUR, newId } from '../../test/support/model.ts';
import { createPostgresDatabase } from '../../test/support/servers/postgres.ts';
import { supervise } from '../../test/support/servers/supervise.ts';
import { startPostgres, startRedis } from '../../test/support/servers.ts';
import type { Sample, Scenario } from '../harness/compare.ts';
import type { Spillway } from '../harness/stage.ts';

const SECRET = randomBytes(24).toString('hex');
const SALE = 'draw';
const SKUS = ['small', 'medium', 'large'];
/** The default size makes a million places. */
const PLACES_PER_REQUEST = 50;
const BATCH = 1_000;
const PROBE_EVERY_MS = 50;
const GIVE_UP_MS = 600_000;

export const draw: Scenario = {
  title: 'A draw, from its close until it is drawn (target: a million places in 60 s and under 1 GB)',
  unit: 'places/s',
  // The ledger is filled before any engine starts, so the stage's engines are of no use here.
  async run({ program }, { size, repeats }) {
    const places = size * PLACES_PER_REQUEST;
    const results = [];
    for (const beacon of [undefined, 'drand'] as const) {
      const samples: Sample[] = [];
      for (let repeat = 0; repeat < repeats; repeat++) samples.push(await measure(program, places, beacon));
      const name = `Redis + PostgreSQL, ${places.toLocaleString('en-US')} places${beacon ? ', with a beacon' : ''}`;
      results.push({ name, samples });
    }
    return results;
  },
};

async function measure(program: Spillway, places: number, beacon: 'drand' | undefined): Promise<Sample> {
  const cleanups: (() => unknown)[] = [];
  try {
    const redis = await startRedis();
    cleanups.push(redis.stop);
    const postgres = await startPostgres();
    cleanups.push(postgres.stop);
    const { url } = await createPostgresDatabase(postgres.url);
    const database = await openDatabase({ kind: 'postgres', url });
    cleanups.push(() => database.dialect.close());
    const { drawAt, seedHash } = await fill(database, places, beacon);
    const server = await serve(program, {
      SPILLWAY_DATABASE_URL: url,
      SPILLWAY_REDIS_URL: redis.url,
      SPILLWAY_BEACON_URL: 'none',
    });
    cleanups.push(server.stop);

    const probe = prober(server.url, places);
    await probe();
    // The round is handed over with the close, so that the minute of waiting for it is not measured.
    const round = roundFor(CHAIN, drawAt);
    const closing: Command[] = [{ type: 'closeDraw' }];
    if (beacon) closing.push({ type: 'takeRound', round, signature: signRound(round) });
    // The rules are told that the time has come, as nobody can know beforehand how long the filling takes.
    await commitBatch(database, (state, commands) => decide(state, commands, drawAt), SALE, closing);
    const closedAt = performance.now();
    const probes = [await probe()];
    while (!probes.at(-1)?.drawn) {
      if (performance.now() - closedAt > GIVE_UP_MS) throw new Error('Gave up waiting for the draw');
      await sleep(PROBE_EVERY_MS);
      probes.push(await probe());
    }
    const seconds = (performance.now() - closedAt) / 1000;
    const status = await readFile(`/proc/${server.pid}/status`, 'utf8');
    const peakMib = Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024;

    const delays = probes.map((each) => Math.round(each.ms)).sort((a, b) => a - b);
    const shed = probes.reduce((sum, each) => sum + each.shed, 0);
    console.log(
      `\nDrawn in ${seconds.toFixed(1)} s, with a peak of ${peakMib.toFixed(0)} MiB. The API meanwhile: ` +
        `median ${delays[delays.length >> 1]} ms, worst ${delays.at(-1)} ms, ${shed} of ${2 * probes.length} calls shed.`,
    );
    const folder = await mkdtemp(join(tmpdir(), 'spillway-bench-'));
    cleanups.push(() => rm(folder, { recursive: true }));
    await writeFile(join(folder, 'chain.json'), JSON.stringify(INFO));
    const saved = ['--seed-hash', seedHash, ...(beacon ? ['--chain', join(folder, 'chain.json')] : [])];
    console.log(`Downloaded and verified in ${(await verify(program, server.url, saved, places)).toFixed(1)} s.`);
    return { perSecond: places / seconds, shed };
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

async function fill(database: Database, places: number, beacon: 'drand' | undefined) {
  const [seed, drawAt] = [newSeed(), Date.now() + HOUR];
  const items = SKUS.map((sku) => ({ sku, stock: 1_000 }));
  const key = new DrawSigner((await migrate(database)).tokenKey).publicKey;
  const define = defineOf(SALE, { mode: 'draw', drawAt, beacon }, items);
  await commitBatch(database, decide, SALE, [{ ...define, seed, beacon: { chain: CHAIN, key } }]);
  for (let made = 0; made < places; made += BATCH) {
    const joins = Array.from({ length: Math.min(BATCH, places - made) }, (_, index): Join => {
      const skus = SKUS.slice(index % SKUS.length);
      const placeRequest = { id: newId(), buyerId: `buyer-${made + index}`, skus, quantity: 1, channel: '', trace: '' };
      return { type: 'join', placeRequest };
    });
    await commitBatch(database, decide, SALE, joins);
  }
  console.error(`${places} places stored`);
  return { drawAt, seedHash: seed.seedHash };
}

function serve(program: Spillway, stores: NodeJS.ProcessEnv) {
  return supervise({
    name: 'serve',
    command: ({ port }) => ({
      program: program.runtime,
      args: [program.script, 'serve'],
      env: { ...stores, SPILLWAY_PORT: String(port), SPILLWAY_ADMIN_KEY: SECRET, SPILLWAY_JWT_SECRET: SECRET },
    }),
    isReady: (log) => /listening/i.test(log),
    url: (port) => `http://127.0.0.1:${port}`,
    stopSignal: 'SIGKILL',
  });
}

/** What entrants do while they wait: load the sale's page, and read their place, which goes to SQL. */
function prober(url: string, places: number) {
  const sign = createSigner({ key: SECRET, algorithm: 'HS256', expiresIn: HOUR });
  const get = async (path: string, headers = {}) => {
    const { statusCode, body } = await request(url + path, { headers });
    const answer = await body.text();
    if (statusCode !== 200 && statusCode !== 503) throw new Error(`${path} answered ${statusCode}: ${answer}`);
    return JSON.parse(answer);
  };
  return async () => {
    const authorization = `Bearer ${sign({ sub: `buyer-${Math.floor(Math.random() * places)}` })}`;
    const startedAt = performance.now();
    const answers = await Promise.all([
      get(`/seckill/sales/${SALE}`),
      get(`/seckill/line?saleId=${SALE}`, { authorization }),
    ]);
    const shed = answers.filter((answer) => answer.code === 'busy').length;
    return { ms: performance.now() - startedAt, shed, drawn: answers[0].draw?.stage === 'drawn' };
  };
}

/** A quick draw counts only if it is right. Gives the seconds that the check took. */
async function verify(program: Spillway, url: string, saved: string[], places: number): Promise<number> {
  const startedAt = performance.now();
  const { body } = await request(`${url}/seckill/sales/${SALE}/draw`);
  const args = [program.script, 'draw', 'verify', '-', ...saved, '--json'];
  const child = spawn(program.runtime, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const [output] = await Promise.all([text(child.stdout), pipeline(body, child.stdin)]);
  const verdict = JSON.parse(output);
  if (!verdict.ok || verdict.places !== places) throw new Error(`The draw does not verify: ${output}`);
  return (performance.now() - startedAt) / 1000;
}
