// One SQLite connection. It lives in a worker thread because libsql blocks whichever thread calls it.
import { parentPort, workerData } from 'node:worker_threads';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';

export interface ThreadSetup {
  file: string;
  pragmas: string;
}

export interface Statement {
  text: string;
  parameters: readonly unknown[];
}

export type Reply = { rows: unknown[]; changes?: number } | { error: { message: string; code: string } };

const { file, pragmas } = workerData as ThreadSetup;
const db = new Database(file);
db.exec(pragmas);

const prepared = new LRUCache<string, Database.Statement>({ max: 200, memoMethod: (text) => db.prepare(text) });

// A full disk ends the transaction, and what had been sent behind the failed statement would then commit alone.
let transaction: 'none' | 'open' | 'failed' = 'none';

function inTurn(statement: Statement): Reply {
  const { text } = statement;
  if (transaction === 'failed' && text !== 'rollback')
    return { error: { message: 'the transaction has failed', code: '' } };
  const reply = execute(statement);
  if (text === 'rollback') transaction = 'none';
  else if ('error' in reply) transaction = transaction === 'none' ? 'none' : 'failed';
  else if (text === 'commit') transaction = 'none';
  else if (text.startsWith('begin')) transaction = 'open';
  return reply;
}

function execute({ text, parameters }: Statement): Reply {
  // libsql binds every number as REAL, and a BigInt as INTEGER.
  const values = parameters.map((value) => (Number.isInteger(value) ? BigInt(value as number) : value));
  try {
    const statement = prepared.memo(text);
    if (/^\s*(select|with|explain|pragma)\b/i.test(text)) return { rows: statement.all(values) };
    return { rows: [], changes: statement.run(values).changes };
  } catch (error) {
    prepared.delete(text);
    const { message, code = '' } = error as Error & { code?: string };
    return { error: { message, code } };
  }
}

parentPort?.on('message', (statement: Statement) => parentPort?.postMessage(inTurn(statement)));
