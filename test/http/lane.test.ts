import { setImmediate as turn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Lane } from '../../src/http/lane.ts';

it('runs its share in each turn, in order, also when the share changes', async () => {
  let share = 2;
  const [lane, ran] = [new Lane(() => share), [] as number[]];
  for (const n of [1, 2, 3, 4, 5, 6]) lane.run(() => ran.push(n));
  expect(ran).toEqual([1, 2]);
  share = 3;
  lane.run(() => ran.push(7));
  await turn();
  expect(ran).toEqual([1, 2, 3, 4, 5]);
  await turn();
  expect(ran).toEqual([1, 2, 3, 4, 5, 6, 7]);
  expect(lane).toMatchObject({ length: 0, delayMs: 0 });
});

it('keeps steps while its share is 0, and runs them once it has one', async () => {
  let share = 0;
  const [lane, ran] = [new Lane(() => share), [] as number[]];
  for (const n of [1, 2]) lane.run(() => ran.push(n));
  await turn();
  await turn();
  expect(ran).toEqual([]);
  share = 2;
  await turn();
  expect(ran).toEqual([1, 2]);
});

it('gives no share of a turn to a request whose connection was lost while it waited', async () => {
  const lane = new Lane(() => 1);
  const served: number[] = [];
  const connections = Array.from({ length: 5 }, () => ({ destroyed: false }));
  for (const [at, connection] of connections.entries()) lane.run(() => served.push(at), connection);
  for (const at of [1, 2]) connections[at].destroyed = true;
  await turn();
  expect([served, lane.length]).toEqual([[0, 3], 1]);
});
