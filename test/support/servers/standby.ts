import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { startPostgres } from './postgres.ts';
import type { Server } from './supervise.ts';

const WAIT_MS = 60_000;

export interface Standby {
  server: Server;
  /** Waits until the standby has all that the primary had committed at the call. */
  catchUp(): Promise<void>;
  /** Catches up and stops following. What the primary commits after this is lost by a promotion. */
  detach(): Promise<void>;
  /** Makes it a primary. To lose nothing, stop the writers and call `catchUp` first. */
  promote(): Promise<void>;
}

/** A real asynchronous standby of a server from `startPostgres`. */
export async function startStandby(primary: Server): Promise<Standby> {
  const server = await startPostgres(primary);

  async function waitFor(condition: string): Promise<void> {
    for (const deadline = Date.now() + WAIT_MS; !(await ask(server, `select ${condition} as value`)); await sleep(20)) {
      if (Date.now() > deadline) throw new Error(`The standby never reached: ${condition}`);
    }
  }

  async function catchUp(): Promise<void> {
    const position = await ask(primary, 'select pg_current_wal_flush_lsn() as value');
    await waitFor(`pg_last_wal_replay_lsn() >= '${position}'`);
  }

  return {
    server,
    catchUp,
    async detach() {
      await catchUp();
      await ask(server, "alter system set primary_conninfo = ''");
      await ask(server, 'select pg_reload_conf()');
      await waitFor('not exists (select from pg_stat_wal_receiver)');
    },
    async promote() {
      if (!(await ask(server, 'select pg_promote() as value'))) throw new Error('The standby was not promoted');
    },
  };
}

async function ask({ url }: Server, statement: string): Promise<unknown> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows[0]?.value;
}
