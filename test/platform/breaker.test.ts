import { expect, it } from 'vitest';
import { Breaker } from '../../src/platform/breaker.ts';
import { BusyError, NotSentError } from '../../src/platform/errors.ts';
import { eventually } from '../support/api.ts';

async function call(breaker: Breaker, times: number, error?: Error) {
  for (let count = 0; count < times; count++) {
    await breaker.run(async () => error && Promise.reject(error)).catch(() => {});
  }
}

it.for([
  [20, 2],
  [50, 8],
])('opens when more than %i in 100 calls fail', async ([errorPercent, tolerated]) => {
  const breaker = new Breaker('a store');
  breaker.configure({ errorPercent, openSeconds: 600 });
  await call(breaker, 8);
  await call(breaker, tolerated, new BusyError());
  expect(breaker.open).toBe(false);
  await call(breaker, 1, new BusyError());
  await expect(breaker.run(async () => 'called')).rejects.toBeInstanceOf(NotSentError);
});

it('does not count the errors that are the fault of one call', async () => {
  const breaker = new Breaker('a store');
  await call(breaker, 20, new Error('a constraint'));
  expect(breaker.open).toBe(false);
});

it('closes after its time, even if the first call then hangs', async () => {
  const breaker = new Breaker('a store');
  const changes: boolean[] = [];
  breaker.onChange = (open) => changes.push(open);
  breaker.configure({ errorPercent: 20, openSeconds: 1 });
  await call(breaker, 5, new BusyError());
  await eventually(() => expect(breaker.open).toBe(false));
  void breaker.run(() => new Promise(() => {}));
  expect(await breaker.run(async () => 'called')).toBe('called');
  expect(changes).toEqual([true, false]);
});
