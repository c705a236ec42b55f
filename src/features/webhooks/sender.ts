import { waitAtMost } from '../../platform/loop.ts';
import type { Context } from './context.ts';
import { createAgent } from './destinations.ts';
import { type Lane, MAIN_LANE } from './lanes.ts';
import { type DeliveryOutcome, readDeliveries, recordAttempts } from './outbox.ts';
import { GONE, send } from './post.ts';
import { retryDelayMs } from './retries.ts';
import { readWebhook } from './store.ts';
import type { DeliveryRow, WebhookRow } from './tables.ts';

export const MAX_IN_FLIGHT = 32;
/** New deliveries, and retries, read from the outbox at a time. */
const READ_AHEAD = { new: 400, retrying: 100 };
/** After this many failures in a row the endpoint is taken to be down, and is only probed until one succeeds. */
export const DOWN_AFTER = 64;
const PROBE_EVERY_MS = 1_000;
const RECORD_EVERY_MS = 250;
const FINISH_WITHIN_MS = 2_000;

/** Sends what is due in one lane of a webhook's outbox, and records the outcomes in batches. */
export class Sender {
  readonly #context: Context;
  readonly #lane: Lane;
  readonly #agent = createAgent();
  #webhook: WebhookRow;
  #waiting: DeliveryRow[] = [];
  readonly #inFlight = new Set<Promise<void>>();
  readonly #unrecorded: DeliveryOutcome[] = [];
  /** The ids of the deliveries in the three lists above. The outbox still shows them as due. */
  readonly #inHand = new Set<string>();
  #readAt = 0;
  #probeAt = 0;
  #recordAt = 0;
  #failuresInARow = 0;
  /** The webhook's revision when it answered 410. */
  #goneAt: number | undefined;

  constructor(context: Context, webhook: WebhookRow, lane: Lane = MAIN_LANE) {
    this.#lane = lane;
    this.#context = context;
    this.#webhook = webhook;
  }

  /** Tells it that the outbox may have more. */
  wake(): void {
    this.#readAt = 0;
  }

  update(webhook: WebhookRow): void {
    if (webhook.revision < this.#webhook.revision) return;
    if (webhook.revision > this.#webhook.revision) {
      this.#failuresInARow = 0;
      this.wake();
    }
    // Once the lease has lapsed, another scheduler may have filled the outbox and gone.
    if (this.#context.now() >= this.#webhook.lease_until) this.wake();
    this.#webhook = webhook;
  }

  /** Runs no statement unless something has ended or is due. */
  async step(): Promise<void> {
    const now = this.#context.now();
    if (now >= this.#recordAt) await this.#record();
    const hasRoom = this.#isDown ? now >= this.#probeAt : this.#waiting.length < READ_AHEAD.new / 2;
    if (now >= this.#readAt && hasRoom && this.#maySend) await this.#read(now);
    this.#sendWaiting();
  }

  /** An attempt that does not end in time is cut off, and stays due. */
  async stop(): Promise<void> {
    this.#dropWaiting();
    await waitAtMost(FINISH_WITHIN_MS, Promise.all(this.#inFlight));
    await this.#record().finally(() => this.#agent.destroy());
  }

  get #isDown(): boolean {
    return this.#failuresInARow >= DOWN_AFTER;
  }

  get #maySend(): boolean {
    const { lease_owner, lease_until, disabled, revision } = this.#webhook;
    const leased = lease_owner === this.#context.owner && this.#context.now() < lease_until;
    return leased && !disabled && revision !== this.#goneAt;
  }

  async #read(now: number): Promise<void> {
    const { database } = this.#context;
    const { id } = this.#webhook;
    const down = this.#isDown;
    if (down) this.#dropWaiting();
    this.#probeAt = now + PROBE_EVERY_MS;
    this.#readAt = Number.POSITIVE_INFINITY;
    try {
      const due: DeliveryRow[] = [];
      for (const state of ['new', 'retrying'] as const) {
        const wanted = down ? 1 : READ_AHEAD[state];
        // A probe takes the newest event, so that a run of events that the shop rejects does not hold up later ones.
        const order = down && state === 'new' ? 'desc' : 'asc';
        const rows = await readDeliveries(database, id, {
          lane: this.#lane,
          state,
          order,
          limit: this.#inHand.size + wanted + 1,
        });
        const free = rows.filter((row) => !this.#inHand.has(row.id));
        const taken = free.filter((row) => state === 'new' || row.due_at <= now).slice(0, wanted);
        const next = free[taken.length];
        if (next) this.#readAt = Math.min(this.#readAt, state === 'new' ? now : next.due_at);
        due.push(...taken);
      }
      // Read last, so that an event never goes to a URL, or under a secret, that was replaced before it happened.
      if (due.length > 0) this.update((await readWebhook(database, id)) ?? { ...this.#webhook, disabled: 1 });
      for (const row of due) this.#inHand.add(row.id);
      this.#waiting.push(...due);
    } catch (error) {
      this.wake();
      throw error;
    }
  }

  #dropWaiting(): void {
    if (this.#waiting.length > 0) this.wake();
    for (const row of this.#waiting) this.#inHand.delete(row.id);
    this.#waiting = [];
  }

  #sendWaiting(): void {
    while (this.#inFlight.size < MAX_IN_FLIGHT && this.#maySend) {
      const delivery = this.#waiting.shift();
      if (delivery === undefined) return;
      const attempt = this.#attempt(delivery).then(() => {
        this.#inFlight.delete(attempt);
        this.#sendWaiting();
      });
      this.#inFlight.add(attempt);
    }
  }

  async #attempt(delivery: DeliveryRow): Promise<void> {
    const { now, log, metrics, tracing } = this.#context;
    const webhook = this.#webhook;
    const webhookId = webhook.id;
    const span = tracing?.start('POST webhook', 'CLIENT', delivery.traceparent);
    const traceparent = span?.traceparent ?? delivery.traceparent;
    const error = await send(this.#agent, webhook, { ...delivery, traceparent }, now());
    const outcome = error === undefined ? 'accepted' : 'failed';
    span?.end(
      { 'spillway.webhook': webhookId, 'spillway.event': delivery.event_id, 'spillway.outcome': error ?? outcome },
      error !== undefined,
    );
    metrics.webhooks.add(outcome);
    if (error === undefined) {
      if (this.#isDown) log.info({ webhookId }, 'a webhook endpoint is back');
      this.#failuresInARow = 0;
      this.#unrecorded.push({ delivery });
      return;
    }
    const delayMs = retryDelayMs(delivery.attempts + 1, Math.random());
    this.#unrecorded.push({ delivery, failure: { at: now(), error, retryAt: delayMs && now() + delayMs } });
    if (delayMs === undefined) log.warn({ webhookId, eventId: delivery.event_id, error }, 'a webhook was given up');
    if (error === GONE && webhook.revision > (this.#goneAt ?? 0)) {
      log.warn({ webhookId }, 'a webhook endpoint answered 410 and is disabled');
      this.#goneAt = webhook.revision;
    }
    if (++this.#failuresInARow === DOWN_AFTER) {
      log.warn({ webhookId, error }, 'a webhook endpoint is down');
      this.#dropWaiting();
    }
  }

  async #record(): Promise<void> {
    if (this.#unrecorded.length === 0) return;
    const { database, inTurn, now } = this.#context;
    const attempts = [...this.#unrecorded];
    await inTurn(() => recordAttempts(database, this.#webhook.id, attempts, this.#goneAt));
    this.#unrecorded.splice(0, attempts.length);
    this.#recordAt = now() + RECORD_EVERY_MS;
    for (const { delivery } of attempts) this.#inHand.delete(delivery.id);
    // A failed one is due again: later, or now if it was replayed while it was being sent.
    if (attempts.some(({ failure }) => failure)) this.wake();
  }
}
