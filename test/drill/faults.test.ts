// @module-tag slow
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { check } from '../../drill/checker/check.ts';
import type { Evidence, OrderRow, Said } from '../../drill/checker/evidence.ts';
import { runDrill } from '../../drill/drill.ts';
import { KINDS, type Kind, planOf } from '../../drill/plan.ts';
import { openStage, type Stage } from '../../drill/stage/stage.ts';
import { describeWith } from '../support/shared.ts';

const STAGES = 2;

// A drill has deadlines of its own, whose errors say what it was waiting for.
vi.setConfig({ testTimeout: 400_000 });

describeWith(['redis', 'postgres'], 'the drill', () => {
  const records = new Map<Kind, Evidence>();

  for (let lane = 0; lane < STAGES; lane++) {
    describe.concurrent(`on stage ${lane + 1}`, () => {
      let stage: Stage | undefined;
      afterAll(() => stage?.close());

      for (const kind of KINDS.filter((_, at) => at % STAGES === lane)) {
        test(`keeps every promise: ${kind}`, { concurrent: false }, async ({ expect, onTestFailed }) => {
          onTestFailed(async () => {
            await stage?.close();
            stage = undefined;
          });
          stage ??= await openStage('redis');
          const { breaches, evidence } = await runDrill(stage, {
            ...planOf(KINDS.indexOf(kind), kind),
            openSeconds: 1,
          });
          expect(breaches).toEqual([]);
          expect(evidence.items.map((item) => item.available)).toEqual([0, 0, 0]);
          records.set(kind, evidence);
        });
      }
    });
  }

  test('has a crowd that buys, polls, pays, cancels, waits in line and lets orders expire', () => {
    const all = [...records.values()];
    const steps = new Set(all.flatMap(({ answers }) => answers.map(({ step }) => step)));
    expect([...steps].sort()).toEqual(['buy', 'cancel', 'join', 'leave', 'page', 'pay', 'place', 'poll', 'token']);
    const said = all.flatMap(({ answers }) => answers.flatMap(({ reply }) => [reply.status, reply.code]));
    expect(said).toEqual(expect.arrayContaining(['SERVED', 'busy', 'unknown_request', 'sold_out', 'limit_reached']));
    const statuses = all.flatMap(({ orders }) => orders.map(({ status }) => status));
    expect(statuses).toEqual(expect.arrayContaining(['PAID', 'CANCELLED', 'EXPIRED']));
    expect(all.some(({ pushed }) => pushed.length > 0)).toBe(true);
  });

  describe('has a checker that finds, in a real record that was altered,', () => {
    let sound: Evidence;
    beforeAll(() => {
      sound = records.get('scheduler-killed') as Evidence;
    });
    const success = ({ answers }: Evidence) => answers.findLast(({ reply }) => reply.status === 'SUCCESS') as Said;
    const rowOf = (record: Evidence) => record.orders.find(({ id }) => id === success(record).id) as OrderRow;
    const say = (record: Evidence, change: Partial<Said>) => record.answers.push({ ...success(record), ...change });

    test.each<[string, string, (record: Evidence) => unknown]>([
      ['SUCCESS without its row', 'no false answer', (record) => Object.assign(rowOf(record), { id: 'other' })],
      [
        'a winner who is told "sold out"',
        'no false answer',
        (record) => say(record, { step: 'buy', status: 409, reply: { code: 'sold_out' } }),
      ],
      [
        'a request left PROCESSING',
        'every request ends',
        (record) => say(record, { step: 'buy', id: 'other', status: 202, reply: { status: 'PROCESSING' } }),
      ],
      [
        'a request that was forgotten for no reason',
        'every request ends',
        (record) => say(record, { step: 'poll', status: 404, reply: { code: 'unknown_request' } }),
      ],
      ['a unit that stayed unsold', 'never undersold', (record) => Object.assign(rowOf(record), { status: 'EXPIRED' })],
      ['an internal error', 'stays up', (record) => say(record, { status: 500, reply: {} })],
      ['a call that a live gateway did not answer', 'stays up', (record) => say(record, { status: 0, reply: {} })],
    ])('%s', (_what, promise, alter) => {
      const record = structuredClone(sound);
      alter(record);
      expect(check(record).map((breach) => breach.promise)).toContain(promise);
    });
  });
});
