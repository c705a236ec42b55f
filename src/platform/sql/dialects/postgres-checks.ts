import { sql } from 'kysely';
import type { Risk } from '../../risks.ts';
import type { Db, ServerFindings } from '../dialect.ts';

/** SQL_ASCII stores the bytes of UTF-8 as they come. It is what initdb picks on a machine that has no locale. */
const HOLD_ANY_TEXT: readonly string[] = ['UTF8', 'SQL_ASCII'];

/** Reads the settings that only the server's owner can change. The rest are set for each transaction. */
export async function checkPostgres(db: Db): Promise<ServerFindings> {
  type Row = { fsync: string; pages: string; encoding: string };
  const query = sql<Row>`select current_setting('fsync') as fsync, current_setting('full_page_writes') as pages,
    current_setting('server_encoding') as encoding`;
  const [{ fsync, pages, encoding }] = (await query.execute(db)).rows as [Row];
  const risks: Risk[] = [];
  if (fsync === 'off') {
    risks.push({
      name: 'fsync',
      problem: 'PostgreSQL has fsync=off, so a power cut can lose confirmed orders.',
      fix: 'Set fsync=on.',
    });
  }
  if (pages === 'off') {
    risks.push({
      name: 'full_page_writes',
      problem: 'PostgreSQL has full_page_writes=off, so a power cut can corrupt confirmed orders.',
      fix: 'Set full_page_writes=on.',
    });
  }
  if (!HOLD_ANY_TEXT.includes(encoding)) {
    risks.push({
      name: 'server_encoding',
      problem: `The database has the encoding ${encoding}, which cannot hold every buyer's id or title.`,
      fix: "Use one made with CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0.",
    });
  }
  return { risks, warnings: [] };
}
