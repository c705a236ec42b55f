import pg from 'pg';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Database } from '../../../src/platform/sql/database.ts';
import { openPostgres } from '../../../src/platform/sql/dialects/postgres.ts';
import { describeWith, freshDatabase } from '../../support/shared.ts';

describeWith(['postgres'], 'a statement for PostgreSQL', () => {
  it('is held until the end of its tick, so that the next ones can leave with it', async () => {
    const { url, drop } = await freshDatabase('postgres');
    onTestFinished(drop);
    const dialect = openPostgres(url);
    onTestFinished(dialect.close);
    const { query } = pg.Client.prototype;
    const held: boolean[] = [];
    vi.spyOn(pg.Client.prototype, 'query').mockImplementation(function (text, ...rest) {
      const answer = query.call(this, text, ...rest);
      if (String(text).includes('"n"')) held.push(this.connection.stream.writableCorked > 0);
      return answer;
    });

    const rows = await new Database(dialect).read((db) =>
      Promise.all([1, 2].map((n) => db.selectNoFrom((eb) => eb.lit(n).as('n')).executeTakeFirst())),
    );
    expect(rows).toEqual([{ n: 1 }, { n: 2 }]);
    expect(held).toEqual([true, true]);
  });
});
