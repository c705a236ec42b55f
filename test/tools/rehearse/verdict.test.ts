import { expect, it } from 'vitest';
import { reportPage } from '../../../src/tools/rehearse/report.ts';
import { Tally } from '../../../src/tools/rehearse/tally.ts';
import { generatorLimit, judge } from '../../../src/tools/rehearse/verdict.ts';
import type { Json } from '../../support/api.ts';

const plan = {
  buyers: 1_000,
  units: 1,
  rate: 1_000,
  connections: 256,
  buyerUrl: 'http://127.0.0.1:8080/',
  maxErrors: 1,
  maxWait: 5,
};
const ledger = { audit: { ok: true, pending: 0, findings: [] }, orders: 1, missing: 0, untold: 0 };

function crowdOf(lateMs: number, generator: Json = {}, waitedMs?: number) {
  const tally = new Tally(plan, 1);
  for (let buyer = 0; buyer < plan.buyers; buyer++) {
    tally.arrival(buyer);
    tally.departure({ buyer, outcome: 'refused', code: 'sold_out', lateMs });
  }
  const crowd = tally.figures();
  Object.assign(crowd.generator, { cpuShare: 0.3, busyShare: 0.3, arrivalSeconds: 9 }, generator);
  if (waitedMs) crowd.latency.outcome.percentiles[99] = waitedMs;
  return crowd;
}

const problemsWith = (figures: Json, limits = {}) =>
  judge({ ...plan, ...limits }, { crowd: crowdOf(0), ledger, ...figures }).problems;

it('times a buyer from when it was due', () => {
  expect(crowdOf(5_000).latency.outcome.percentiles[50]).toBeGreaterThan(4_990);
});

it('blames the generator for its own lag, processor and connections', () => {
  expect(generatorLimit(plan, crowdOf(2_000))).toMatch(/2 s late.*30% of a core.*machine of its own/);
  expect(generatorLimit(plan, crowdOf(1, { cpuShare: 1, busyShare: 1 }))).toContain('Lower --rate');
  expect(generatorLimit(plan, crowdOf(1, { fastestCallMs: 200 }))).toContain('over 400 connections');
});

it('does not blame it for a slow engine', () => {
  expect(generatorLimit(plan, crowdOf(1))).toBeNull();
  const queued = new Tally(plan, 1);
  queued.arrival(0);
  queued.answer({ buyer: 0, step: 'token', status: 200, reply: {}, tookMs: 500 } as Json);
  expect(generatorLimit(plan, queued.figures())).toBeNull();
  expect(generatorLimit(plan, crowdOf(200, {}, 20_000))).toBeNull();
  expect(generatorLimit(plan, crowdOf(9_000, { mostPresent: 50_000 }))).toBeNull();
});

it('wants the very orders that buyers were told of', () => {
  expect(problemsWith({})).toEqual([]);
  expect(problemsWith({ ledger: { ...ledger, missing: 1, untold: 1 } })).toHaveLength(2);
});

it('holds errors and waiting to the thresholds of the plan', () => {
  const failing = (errors: number) => ({ crowd: { ...crowdOf(0), calls: 1_000, errors } });
  expect(problemsWith(failing(10))).toEqual([]);
  expect(problemsWith(failing(11))).toEqual(['11 of 1,000 calls failed (1.1%), and --max-errors allows 1%.']);
  expect(problemsWith(failing(700), { maxErrors: 70 })).toEqual([]);
  const slow = { crowd: crowdOf(0, {}, 18_000) };
  expect(problemsWith(slow)).toEqual(['Buyers waited up to 18 s (p99), and --max-wait allows 5 s.']);
  expect(problemsWith(slow, { maxWait: 18 })).toEqual([]);
});

it('needs a scheduler and a catalog, and says what it did not check', () => {
  expect(problemsWith({ roles: { scheduler: 0, catalog: 0 } }).join()).toMatch(/role scheduler.*role catalog/);
  const result = judge(plan, { crowd: crowdOf(0), ledger, roles: { scheduler: 1, catalog: 1, push: 0 } });
  expect(result.ok).toBe(true);
  expect(result.notChecked.join()).toMatch(/role push.*login.*Webhooks/);
});

it("keeps a server's words as text in the report", () => {
  const crowd = { ...crowdOf(0), setbacks: { '<script>': 1 } };
  const problems = ['<script>'];
  const page = reportPage({
    ok: false,
    id: '',
    startsAt: '<script>',
    plan,
    problems,
    notChecked: [],
    generatorLimit: 'Lag.',
    ledger,
    crowd,
  });
  expect(page).not.toContain('<script');
  expect(page.match(/&#60;script&#62;/g)).toHaveLength(3);
  expect(page).toContain('The generator, not the engine, was the limit.');
});
