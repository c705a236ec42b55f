import { subscribe } from '../../journal/subscriptions/cursors.ts';
import { type RunnerNeeds, type Subscription, SubscriptionRunner } from '../../journal/subscriptions/runner.ts';
import type { Running } from '../../platform/loop.ts';
import { SHARDS, shardOf } from '../../platform/redis/keys.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Broker } from '../../queue/brokers/broker.ts';
import { recordsOf } from './records.ts';

export const TOPICS = 'topics';

/** The first time that a broker is configured, what is already in the journals counts as published. */
export function subscribeTopicsOnce(database: Database): Promise<void> {
  return database.write(async (db) => {
    if (await db.selectFrom('spillway_meta').select('name').where('name', '=', TOPICS).executeTakeFirst()) return;
    await db.insertInto('spillway_meta').values({ name: TOPICS, value: 'started' }).execute();
    await subscribe(db, database.dialect, TOPICS);
  });
}

/** Publishes results and stock returns for the shop's own consumers, at least once. */
export function startTopics(broker: Broker, needs: RunnerNeeds): Running {
  const handle: Subscription['handle'] = async ({ sale, entries }, moveCursor) => {
    for (const { topic, value } of recordsOf(sale, entries)) {
      await broker.send(topic, { shard: shardOf(sale.id), key: sale.id, value });
    }
    return needs.database.write(moveCursor);
  };
  const subscription = { name: TOPICS, everyMs: 500, salesAtOnce: SHARDS.length, needsLease: true, handle };
  return new SubscriptionRunner(subscription, needs);
}
