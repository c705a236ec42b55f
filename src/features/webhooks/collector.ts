import { follow, type Page } from '../../journal/read.ts';
import { traceparentOf } from '../../platform/telemetry/trace.ts';
import type { Cursor } from '../../sale/entry.ts';
import type { Sale } from '../../sale/model.ts';
import { eventsOf } from '../events/events.ts';
import type { Context } from './context.ts';
import { readPosition, salesAhead, writePosition } from './cursors.ts';
import { addDeliveries } from './outbox.ts';
import { withWebhook } from './store.ts';

/** Ends a `follow` when the scheduler stops, or when the webhook is no longer its to serve. */
class Interrupted extends Error {}

/** Copies events from the journals into one webhook's outbox. A page and the cursor past it commit together. */
export class Collector {
  readonly #context: Context;
  readonly #webhookId: string;
  readonly #onCollected: () => void;
  readonly #changed = new Set<string>();
  #checkAll = true;

  constructor(context: Context, webhookId: string, onCollected: () => void) {
    this.#context = context;
    this.#webhookId = webhookId;
    this.#onCollected = onCollected;
  }

  /** Without a sale, every sale is checked. */
  wake(saleId?: string): void {
    if (saleId === undefined) this.#checkAll = true;
    else this.#changed.add(saleId);
  }

  /** Runs no statement unless it was woken. */
  async step(signal: AbortSignal): Promise<void> {
    try {
      if (this.#checkAll) {
        this.#checkAll = false;
        for (const saleId of await salesAhead(this.#context.database, this.#webhookId)) this.#changed.add(saleId);
      }
      for (const saleId of [...this.#changed]) {
        this.#changed.delete(saleId);
        await this.#collect(saleId, signal);
      }
    } catch (error) {
      this.#checkAll = true;
      if (!(error instanceof Interrupted)) throw error;
    }
  }

  async #collect(saleId: string, signal: AbortSignal): Promise<void> {
    const { database, inTurn } = this.#context;
    const sale = await this.#context.sale(saleId);
    if (sale === undefined || sale.terms.rehearsal) return;
    let { after } = await database.read((db) => readPosition(db, this.#webhookId, saleId));
    await follow(database, saleId, after, async (page) => {
      if (signal.aborted) throw new Interrupted();
      if (page.entries.length === 0) return undefined;
      const next = await inTurn(() => this.#store(sale, after, page));
      if (next === undefined) throw new Interrupted();
      this.#onCollected();
      after = next;
      return next;
    });
  }

  /** Gives the cursor to go on from, or undefined if the webhook is not this scheduler's to serve. */
  #store(sale: Sale, after: Cursor, page: Page): Promise<Cursor | undefined> {
    const { database, owner, log } = this.#context;
    return withWebhook(database, this.#webhookId, async (db, webhook) => {
      if (webhook.lease_owner !== owner || webhook.disabled) return undefined;
      const stored = await readPosition(db, webhook.id, sale.id);
      // A replay has moved the cursor since the page was read.
      if (stored.after.id !== after.id) return stored.after;
      if (page.diverged) log.warn({ webhookId: webhook.id, saleId: sale.id }, 'the journal diverged: sending it again');
      const events = eventsOf(sale, page.entries, page.diverged ? 0 : stored.skipped, JSON.parse(webhook.event_types));
      const deliveries = Array.from(events, ({ id, entry, order, body }) => {
        return { eventId: id, traceparent: traceparentOf(order), body: JSON.stringify(body), at: entry.at };
      });
      await addDeliveries(database, db, webhook.id, deliveries);
      await writePosition(db, webhook.id, sale.id, { after: page.cursor, skipped: 0 });
      return page.cursor;
    });
  }
}
