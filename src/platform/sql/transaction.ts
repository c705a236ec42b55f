import { CompiledQuery, type DatabaseConnection, Kysely, type QueryExecutor, type QueryResult } from 'kysely';
import { type Db, ReadOnlyError } from './dialect.ts';

export interface TransactionOptions {
  pipelined: boolean;
  /** `work` writes nothing until a read has been answered, so it need not wait to hear that the transaction began. */
  readsFirst?: boolean;
  /** Called when a connection is in hand. */
  onConnected?(): void;
  /** Called when the primary has begun the transaction. */
  onBegun?(): void;
}

/**
 * Runs `work` in a transaction. Statements that it starts together are sent together if `pipelined`, which on a busy
 * event loop saves a turn for each. After one has failed no other is sent, as it might run outside the transaction.
 */
export function transaction<T>(
  pool: Db,
  begin: readonly string[],
  { pipelined, readsFirst = false, onConnected, onBegun }: TransactionOptions,
  work: (db: Db) => Promise<T>,
): Promise<T> {
  const executor = pool.getExecutor();
  return executor.provideConnection(async (connection) => {
    let failure: { error: unknown } | undefined;
    // A connection answers in order, so when the latest has settled all have.
    let latest: Promise<unknown> = Promise.resolve();
    const send = async <R>(query: CompiledQuery): Promise<QueryResult<R>> => {
      if (failure) throw failure.error;
      return connection.executeQuery<R>(query).catch((error: unknown) => {
        failure ??= { error };
        throw failure.error;
      });
    };
    const executeQuery = <R>(query: CompiledQuery): Promise<QueryResult<R>> => {
      const result = pipelined ? send<R>(query) : latest.then(() => send<R>(query));
      latest = result.catch(() => {});
      return result;
    };

    try {
      onConnected?.();
      for (const statement of begin) {
        latest = executeQuery<{ stale?: unknown }>(CompiledQuery.raw(statement)).then(
          ({ rows }) => {
            if (rows[0]?.stale) failure ??= { error: new ReadOnlyError() };
            else if (statement === begin.at(-1)) onBegun?.();
          },
          // `send` has noted the failure.
          () => {},
        );
      }
      if (!readsFirst) await latest;
      const value = await work(onConnection({ executeQuery, streamQuery: notUsed }, executor));
      await executeQuery(CompiledQuery.raw('commit'));
      return value;
    } catch (error) {
      failure ??= { error };
      await latest;
      // This fails only when the transaction is gone already, and the first error is the one that explains why.
      await connection.executeQuery(CompiledQuery.raw('rollback')).catch(() => {});
      throw error;
    }
  });
}

function notUsed(): never {
  throw new Error('not used inside a transaction');
}

/** kysely's own handle on one connection waits for each statement before it sends the next. */
function onConnection(connection: DatabaseConnection, executor: QueryExecutor): Db {
  const nothing = async (): Promise<void> => {};
  return new Kysely({
    dialect: {
      createAdapter: () => executor.adapter,
      createQueryCompiler: () => executor,
      createIntrospector: notUsed,
      createDriver: () => ({
        init: nothing,
        acquireConnection: async () => connection,
        releaseConnection: nothing,
        destroy: nothing,
        beginTransaction: notUsed,
        commitTransaction: notUsed,
        rollbackTransaction: notUsed,
      }),
    },
  });
}
