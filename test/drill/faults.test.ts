// @module-tag slow
import { afterAll, describe, test } from 'vitest';
import { type Outcome, runDrill } from '../../drill/drill.ts';
import { KINDS as ALL_KINDS, type Kind, planOf } from '../../drill/plan.ts';
import { openStage, type Stage } from '../../drill/stage/stage.ts';
import { describeWith } from '../support/shared.ts';

/** A test may wait for every other drill. A drill has deadlines of its own, whose errors say what it was waiting for. */
const OPTIONS = { concurrent: true, timeout: 1_200_000 };

const planFor = (kind: Kind) => ({ ...planOf(ALL_KINDS.indexOf(kind), kind), openSeconds: 1 });
const kindsOn = (database: string) => ALL_KINDS.filter((kind) => planFor(kind).database === database);
const KINDS = kindsOn('postgres');
const POOLED = ['rare', 'scarce', 'early', 'regular'];

function expectKept(expect, { breaches, evidence }: Outcome) {
  expect(breaches).toEqual([]);
  // Both pools and both items without a pool have run out. An item in a pool may have units of its own left.
  const limiting = evidence.items.filter(({ sku }) => !POOLED.includes(sku));
  expect(limiting.map((item) => item.available)).toEqual([0, 0, 0, 0]);
}

/** Runs drills one after another on one stage. A stage on which a drill has failed is replaced. */
function drillQueue() {
  let stage: Stage | undefined;
  let last: Promise<unknown> = Promise.resolve();

  async function close() {
    await stage?.close();
    stage = undefined;
  }

  async function run(kind: Kind) {
    const plan = planFor(kind);
    stage ??= await openStage('redis', plan.database);
    return runDrill(stage, plan);
  }

  function add(kind: Kind) {
    const outcome = last.then(() => run(kind));
    last = outcome.then(({ breaches }) => breaches.length > 0 && close(), close);
    return outcome;
  }

  return { add, close: () => last.then(close) };
}

describeWith(['redis', 'postgres'], 'the drill', () => {
  const queues = [drillQueue(), drillQueue()];
  const outcomes = new Map<Kind, Promise<Outcome>>();
  afterAll(() => Promise.all(queues.map((queue) => queue.close())));

  /** Each kind of drill runs once, for whichever test asks for it first. */
  function outcomeOf(kind: Kind) {
    if (!outcomes.has(kind)) outcomes.set(kind, queues[outcomes.size % queues.length].add(kind));
    return outcomes.get(kind) as Promise<Outcome>;
  }

  describe('with a real crowd', OPTIONS, () => {
    test.for(KINDS)('keeps every promise: %s', async (kind, { expect }) => {
      expectKept(expect, await outcomeOf(kind));
    });

    test('has buyers who buy, poll, pay, cancel, wait in line and let orders expire', async ({ expect }) => {
      const all = (await Promise.all(KINDS.map(outcomeOf))).map(({ evidence }) => evidence);
      const steps = new Set(all.flatMap(({ answers }) => answers.map(({ step }) => step)));
      expect([...steps].sort().join(' ')).toBe('buy cancel join leave page pay place poll reduce refund token');
      const said = all.flatMap(({ answers }) => answers.flatMap(({ reply }) => [reply.status, reply.code]));
      expect(said).toEqual(expect.arrayContaining(['SERVED', 'busy', 'unknown_request', 'sold_out', 'limit_reached']));
      const statuses = all.flatMap(({ orders }) => orders.map(({ status }) => status));
      expect(statuses).toEqual(expect.arrayContaining(['PAID', 'CANCELLED', 'EXPIRED']));
      expect(all.some(({ pushed }) => pushed.length > 0)).toBe(true);
    });
  });
});

describeWith(['redis', 'mariadb'], 'the drill on MariaDB', () => {
  const queue = drillQueue();
  afterAll(queue.close);

  test.for(kindsOn('mariadb'))('keeps every promise: %s', { timeout: OPTIONS.timeout }, async (kind, { expect }) => {
    expectKept(expect, await queue.add(kind));
  });
});
