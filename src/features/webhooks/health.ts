import type { Database } from '../../platform/sql/database.ts';
import { MAIN_LANE } from './lanes.ts';
import { listFailures, readDeliveries } from './outbox.ts';
import type { ListedWebhook, WebhookHealth } from './schemas.ts';
import { listWebhooks } from './store.ts';
import type { WebhookRow } from './tables.ts';
import { webhookView } from './views.ts';

/** An endpoint that hangs has no failures until its timeout, so waiting this long counts too. */
const LATE_AFTER_MS = 5_000;

/** Reads at most two rows of the outbox, so it is as quick with a large backlog. */
async function healthOf(database: Database, { id, disabled }: WebhookRow, now: number): Promise<WebhookHealth> {
  if (disabled === 1) return 'disabled';
  if ((await listFailures(database, id, undefined, 1)).length > 0) return 'failing';
  const [oldest] = await readDeliveries(database, id, { lane: MAIN_LANE, state: 'new', order: 'asc', limit: 1 });
  return oldest !== undefined && oldest.due_at < now - LATE_AFTER_MS ? 'late' : 'ok';
}

export async function withHealth(database: Database, row: WebhookRow, now: number): Promise<ListedWebhook> {
  return { ...webhookView(row, now), health: await healthOf(database, row, now) };
}

export async function listWithHealth(database: Database, now: number): Promise<ListedWebhook[]> {
  const listed: ListedWebhook[] = [];
  for (const row of await listWebhooks(database)) listed.push(await withHealth(database, row, now));
  return listed;
}
