import { SubscriptionRunner } from '../../journal/subscriptions/runner.ts';
import { loop, type Running } from '../../platform/loop.ts';
import type { Context } from './context.ts';
import { type Lane, MAIN_LANE, PLACES_LANE, wantsPlaces } from './lanes.ts';
import { Sender } from './sender.ts';
import { listWebhooks, releaseLeases, takeLeases } from './store.ts';
import { fillOutbox } from './subscription.ts';
import type { WebhookRow } from './tables.ts';

const LEASE_MS = 8_000;
const RENEW_WITH_MS_LEFT = 5_000;
const SEND_EVERY_MS = 100;

interface ServedLane {
  /** Absent while the webhook names no event of this lane. The sender still sends what the outbox has. */
  runner?: SubscriptionRunner | undefined;
  sender: Sender;
  sending: Running;
}

interface Served {
  webhook: WebhookRow;
  lanes: Record<Lane, ServedLane>;
}

/** Serves the webhooks whose leases this scheduler holds, each with loops and connections of its own. */
export class Dispatcher {
  readonly #context: Context;
  readonly #served = new Map<string, Served>();

  constructor(context: Context) {
    this.#context = context;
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
      for (const lane of [MAIN_LANE, PLACES_LANE] as const) {
        const part = served.lanes[lane];
        if (webhook.revision !== served.webhook.revision) part.runner?.checkAll();
        part.sender.update(webhook);
        if (lane === MAIN_LANE || wantsPlaces(webhook)) {
          const wake = (): void => part.sender.wake();
          part.runner ??= new SubscriptionRunner(fillOutbox(this.#context, webhook.id, lane, wake), this.#context);
        } else {
          await part.runner?.stop();
          part.runner = undefined;
        }
      }
      served.webhook = webhook;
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
    const start = (lane: Lane): ServedLane => {
      const sender = new Sender(this.#context, webhook, lane);
      return { sender, sending: loop('send webhooks', SEND_EVERY_MS, log, () => sender.step()) };
    };
    const served = { webhook, lanes: { [MAIN_LANE]: start(MAIN_LANE), [PLACES_LANE]: start(PLACES_LANE) } };
    this.#served.set(webhook.id, served);
    return served;
  }

  async #drop({ webhook, lanes }: Served): Promise<void> {
    this.#served.delete(webhook.id);
    const stop = async ({ runner, sender, sending }: ServedLane): Promise<void> => {
      await Promise.all([runner?.stop(), sending.stop()]);
      await sender.stop().catch((err: unknown) => {
        this.#context.log.warn(
          { err, webhookId: webhook.id },
          'some webhooks were not recorded and will be sent again',
        );
      });
    };
    await Promise.all(Object.values(lanes).map(stop));
  }
}
