import { expect, test } from 'vitest';
import { runCrowd } from '../../../src/tools/crowd/crowd.ts';
import type { CrowdOptions } from '../../../src/tools/crowd/options.ts';
import type { Answer, Departure } from '../../../src/tools/crowd/record.ts';
import { startProxy } from '../../support/proxy.ts';

/** A crowd whose gateway breaks every connection. */
async function crowd(change: Partial<CrowdOptions>) {
  const gateway = await startProxy('http://127.0.0.1:1');
  gateway.cut();
  const answers: Answer[] = [];
  const departures: Departure[] = [];
  await runCrowd({
    saleId: 'drop',
    gateways: [gateway.url],
    buyers: 10,
    perSecond: 1_000,
    seed: 1,
    jwtOf: () => 'jwt',
    selectionOf: (_buyer, random) => [{ sku: String(random()), quantity: 1 }],
    pace: { patienceMs: 0 },
    recorder: { answer: (each) => answers.push(each), departure: (each) => departures.push(each) },
    ...change,
  });
  return { answers, departures, selections: new Map(answers.map(({ buyer, selection }) => [buyer, selection[0].sku])) };
}

test('buyers who hear nothing are recorded, and give up when their patience ends', async () => {
  const { answers, departures } = await crowd({});
  expect(new Set(answers.map(({ step, status }) => `${step} ${status}`))).toEqual(new Set(['token 0']));
  expect(departures.map(({ outcome }) => outcome)).toEqual(Array(10).fill('gave_up'));
});

test('a seed fixes what each buyer wants', async () => {
  const { selections } = await crowd({});
  expect((await crowd({})).selections).toEqual(selections);
  expect((await crowd({ seed: 2 })).selections).not.toEqual(selections);
});

test.each<[Partial<CrowdOptions>, string]>([
  [{ gateways: [] }, 'at least one gateway'],
  [{ perSecond: 0 }, 'above 0'],
  [{ habits: { pay: 0.5 } }, 'needs a checkout'],
])('refuses %j', async (change, cause) => {
  await expect(crowd(change)).rejects.toThrow(cause);
});
