import { CompiledQuery } from 'kysely';
import { expect, it } from 'vitest';
import { BusyError } from '../../../src/platform/errors.ts';
import { threadDriver } from '../../../src/platform/sql/dialects/sqlite-driver.ts';

it('ends a thread only after the statements that it was sent, and takes no more', async () => {
  const driver = threadDriver({ file: ':memory:', pragmas: '' }, 1);
  const connection = await driver.acquireConnection();
  const select = (n: number) => connection.executeQuery(CompiledQuery.raw(`select ${n} as n`));
  const numbers = Array.from({ length: 200 }, (_, n) => n);
  const sent = Promise.all(numbers.map(select));
  const closed = driver.destroy();
  await expect(select(-1)).rejects.toBeInstanceOf(BusyError);
  expect((await sent).map(({ rows }) => rows)).toEqual(numbers.map((n) => [{ n }]));
  await closed;
});
