import { loop, type Running, together } from '../../platform/loop.ts';
import { Collector } from './collector.ts';
import type { Context } from './context.ts';
import { Courier } from './sender.ts';
import { listWebhooks, releaseLeases, takeLeases } from './store.ts';
import type { WebhookRow } from './tables.ts';

const LEASE_MS = 8_000;
const RENEW_WITH_MS_LEFT = 5_000;
/** What gathers in this time shares a transaction. */
const STEP_MS = 100;

interface Served {
  webhook: WebhookRow;
  collector: Collector;
  courier: Courier;
  loops: Running;
}

/** Serves the webhooks whose leases this scheduler holds, each with loops and connections of its own. */
export class Dispatcher {
  readonly #context: Context;
  readonly #served = new Map<string, Served>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Tells it that a sale's journal has grown. */
  wake(saleId: string): void {
    for (const { collector } of this.#served.values()) collector.wake(saleId);
  }

  /** One statement, unless a lease is to be taken or renewed. */
  async tick(): Promise<void> {
    const held = await this.#lease();
    // One that was deleted and made again under the same id is another webhook.
    const lost = [...this.#served.values()].filter(({ webhook }) => {
      return !held.some(({ id, created_at }) => id === webhook.id && created_at === webhook.created_at);
    });
    await Promise.all(lost.map((served) => this.#drop(served)));
    for (const webhook of held) {
      const served = this.#served.get(webhook.id) ?? this.#serve(webhook);
      if (webhook.revision !== served.webhook.revision) served.collector.wake();
      served.webhook = webhook;
      served.courier.update(webhook);
    }
  }

  async stop(): Promise<void> {
    if (this.#served.size === 0) return;
    const { database, owner, log } = this.#context;
    await Promise.all([...this.#served.values()].map((served) => this.#drop(served)));
    await releaseLeases(database, owner).catch((err: unknown) =>
      log.warn({ err }, 'webhook leases are left to run out'),
    );
  }

  async #lease(): Promise<WebhookRow[]> {
    const { database, owner, now } = this.#context;
    const enabled = async (): Promise<WebhookRow[]> => (await listWebhooks(database)).filter((row) => !row.disabled);
    let webhooks = await enabled();
    if (webhooks.some((row) => row.lease_until - now() < (row.lease_owner === owner ? RENEW_WITH_MS_LEFT : 0))) {
      await takeLeases(database, owner, LEASE_MS);
      webhooks = await enabled();
    }
    return webhooks.filter((row) => row.lease_owner === owner);
  }

  #serve(webhook: WebhookRow): Served {
    const log = this.#context.log.child({ webhookId: webhook.id });
    const courier = new Courier(this.#context, webhook);
    const collector = new Collector(this.#context, webhook.id, () => courier.wake());
    const loops = together([
      loop('collect webhooks', STEP_MS, log, (signal) => collector.step(signal)),
      loop('send webhooks', STEP_MS, log, () => courier.step()),
    ]);
    const served = { webhook, collector, courier, loops };
    this.#served.set(webhook.id, served);
    return served;
  }

  async #drop({ webhook, courier, loops }: Served): Promise<void> {
    this.#served.delete(webhook.id);
    await loops.stop();
    await courier.stop().catch((err: unknown) => {
      this.#context.log.warn({ err, webhookId: webhook.id }, 'some webhooks were not recorded and will be sent again');
    });
  }
}
