import type { DrawState } from '../api/draws.ts';
import type {
  Order,
  OrderDetail,
  OrderPage,
  OrderPayment,
  PayInput,
  PayResult,
  ReduceInput,
  RefundInput,
} from '../api/orders.ts';
import type { AdminSaleSummary, SaleFilter } from '../api/sale-lists.ts';
import type { AdminSale, AuditReport, SaleInput } from '../api/sales.ts';
import type { Activity, ActivityPage, ActivityQuery } from '../features/activity/schemas.ts';
import type { Block, BlockInput, BlockPage, BlockQuery } from '../features/blocks/schemas.ts';
import type { BuyerExport, ErasureReport } from '../features/buyers/schemas.ts';
import type { CancelInput, CancelReport } from '../features/cancellation/schemas.ts';
import type { AccessCode, AddedCodes, CodePage, CodesInput } from '../features/codes/schemas.ts';
import type {
  Entrant,
  EntrantFilter,
  EntrantPage,
  LineSummary,
  RemovalInput,
  RemovalReport,
} from '../features/entrants/schemas.ts';
import type { BodyOf, EventBody, EventType, FeedPage } from '../features/events/schemas.ts';
import type { Funnel } from '../features/funnel/schemas.ts';
import type { Health } from '../features/health/schemas.ts';
import type { Instance, InstanceList } from '../features/instances/schemas.ts';
import type { ApiKey, ApiKeyList, Caller, KeyInput, NewApiKey } from '../features/keys/schemas.ts';
import type {
  EntryReport,
  LostOrder,
  LostOrderPage,
  OrderEntry,
  QuarantineState,
} from '../features/quarantine/schemas.ts';
import type { MoneyQuery, OrderSearch, SaleTotals } from '../features/reports/schemas.ts';
import type { DeadLetter, DeadLetterPage, RequestList, RequestReport } from '../features/requests/schemas.ts';
import type { AdminRoom } from '../features/room/schemas.ts';
import type { Findings } from '../features/search/schemas.ts';
import type { Settings, SettingsLog, SettingsPatch } from '../features/settings/schemas.ts';
import type { Purpose, SigningKey, SigningKeyList } from '../features/signing-keys/schemas.ts';
import type {
  Failure,
  FailurePage,
  ListedWebhook,
  WebhookDetail,
  WebhookInput,
  WebhookWithSecret,
} from '../features/webhooks/schemas.ts';
import type { LIMITS } from '../sale/limits.ts';
import { inEntryOrder } from './entry-order.ts';
import { type CallOptions, type Connection, paged, pagedSales, path, Transport } from './transport.ts';

export { SpillwayError } from './error.ts';

/** The built client imports only its own files, so this is a copy. Its type keeps the two equal. */
const PLACES_PER_REMOVAL: typeof LIMITS.placesPerRemoval = 10_000;

const PAGE = 1_000;

export interface AdminOptions extends Connection {
  /** The master key or a named one. It must never reach a browser that buyers use. */
  key: string;
}

export interface PutSaleOptions extends CallOptions {
  /** The `revision` of an earlier read, which is its ETag. If the sale has changed since: `precondition_failed`. */
  ifMatch?: number | undefined;
  /** If the sale exists: `precondition_failed`. */
  createOnly?: boolean | undefined;
}

export type OrderFilter = Omit<OrderSearch, 'limit' | 'cursor'>;

export interface ExportOptions extends CallOptions {
  /** Leaves text as it is, for a program. By default it is made safe to open in a spreadsheet. */
  verbatim?: boolean | undefined;
}

export interface FeedOptions<T extends EventType = EventBody['type']> extends CallOptions {
  /** The `next` of an earlier page. Without one, the feed starts at the beginning. */
  cursor?: string | undefined;
  limit?: number | undefined;
  events?: readonly T[] | undefined;
}

export function createAdminClient(options: AdminOptions): AdminClient {
  return new AdminClient(options);
}

/** The admin API, a method for each call. Whatever the engine turns down is thrown as a SpillwayError. */
export class AdminClient {
  readonly #http: Transport;

  constructor({ key, ...connection }: AdminOptions) {
    // Checked here because fetch's own complaint about a header quotes it.
    if (typeof key !== 'string' || !/^[ -~]+$/.test(key.trim())) {
      throw new TypeError('key must be an admin key: one line of printable ASCII.');
    }
    this.#http = new Transport({ timeoutMs: 30_000, ...connection }, () => key.trim());
  }

  /** Every sale that the filter allows, drafts too. */
  sales(options?: SaleFilter & CallOptions): AsyncGenerator<AdminSale, void> {
    return pagedSales(this.#http, '/admin/sales', undefined, options);
  }

  /** Like `sales()`, with sums in place of the items. */
  saleSummaries(options?: SaleFilter & CallOptions): AsyncGenerator<AdminSaleSummary, void> {
    return pagedSales(this.#http, '/admin/sales', 'summary', options);
  }

  async sale(id: string, options?: CallOptions): Promise<AdminSale> {
    return this.#http.json('GET', path`/admin/sales/${id}`, options);
  }

  async putSale(id: string, sale: SaleInput, { ifMatch, createOnly, signal }: PutSaleOptions = {}): Promise<AdminSale> {
    const headers = {
      ...(ifMatch !== undefined && { 'if-match': `"${ifMatch}"` }),
      ...(createOnly && { 'if-none-match': '*' }),
    };
    // Repeated after a lost answer, a conditional write would fail on its own change.
    const once = ifMatch !== undefined || createOnly;
    return this.#http.json('PUT', path`/admin/sales/${id}`, { body: sale, headers, once, signal });
  }

  async pauseSale(id: string, options?: CallOptions): Promise<AdminSale> {
    return this.#http.json('POST', path`/admin/sales/${id}/pause`, options);
  }

  async resumeSale(id: string, options?: CallOptions): Promise<AdminSale> {
    return this.#http.json('POST', path`/admin/sales/${id}/resume`, options);
  }

  async endSale(id: string, options?: CallOptions): Promise<AdminSale> {
    return this.#http.json('POST', path`/admin/sales/${id}/end`, options);
  }

  /** For an ended sale with nothing unpaid. It cannot be undone. */
  async archiveSale(id: string, options?: CallOptions): Promise<AdminSale> {
    return this.#http.json('POST', path`/admin/sales/${id}/archive`, options);
  }

  /** For a sale that never had an order or a place. Sent once: the id may belong to a new sale by the second time. */
  async deleteSale(id: string, options?: CallOptions): Promise<void> {
    return this.#http.json('DELETE', path`/admin/sales/${id}`, { ...options, once: true });
  }

  /** Gives a draw the signature of its beacon's round, for when the engine cannot fetch it. */
  async giveBeacon(id: string, signature: string, options?: CallOptions): Promise<DrawState> {
    return this.#http.json('POST', path`/admin/sales/${id}/draw/beacon`, { ...options, body: { signature } });
  }

  /** Cancels a sale or some of its items, for good. Calls until it is done, and adds up the reports. Safe to repeat. */
  async cancelSale(id: string, body: CancelInput, options?: CallOptions): Promise<CancelReport> {
    const sums = { cancelled: 0, refundDue: 0, withOtherItems: 0, amountDue: 0 };
    for (;;) {
      const report = await this.#http.json<CancelReport>('POST', path`/admin/sales/${id}/cancel`, { ...options, body });
      for (const name of Object.keys(sums) as (keyof typeof sums)[]) sums[name] += report[name];
      if (report.done) return { ...report, ...sums };
    }
  }

  /** The places of a sale's line, by buyer. */
  places(saleId: string, filter: EntrantFilter = {}, options?: CallOptions): AsyncGenerator<Entrant, void> {
    const route = path`/admin/sales/${saleId}/line`;
    return paged(
      (cursor) => this.#http.json<EntrantPage>('GET', route, { ...options, query: { ...filter, limit: PAGE, cursor } }),
      (page) => page.places,
    );
  }

  async placesCsv(
    saleId: string,
    { signal, ...query }: EntrantFilter & ExportOptions = {},
  ): Promise<ReadableStream<Uint8Array>> {
    return this.#http.stream(path`/admin/sales/${saleId}/line.csv`, { query, signal });
  }

  /** Counts by status, item and network. It reads every place, so do not poll it. */
  async lineSummary(saleId: string, options?: CallOptions): Promise<LineSummary> {
    return this.#http.json('GET', path`/admin/sales/${saleId}/line/summary`, options);
  }

  /** Takes any number of buyers, in several calls if need be. If it throws, some may be removed. It is safe to repeat. */
  async removePlaces(
    saleId: string,
    { buyerIds, reason }: RemovalInput,
    options?: CallOptions,
  ): Promise<RemovalReport> {
    const route = path`/admin/sales/${saleId}/line/remove`;
    const total: RemovalReport = { removed: 0, alreadyRemoved: 0, unmatched: [], notWaiting: [] };
    const rest = [...new Set(buyerIds)];
    while (rest.length > 0) {
      const body = { buyerIds: rest.splice(0, PLACES_PER_REMOVAL), reason };
      const report = await this.#http.json<RemovalReport>('POST', route, { ...options, body });
      total.removed += report.removed;
      total.alreadyRemoved += report.alreadyRemoved;
      total.unmatched.push(...report.unmatched);
      total.notWaiting.push(...report.notWaiting);
    }
    return total;
  }

  async audit(saleId: string, options?: CallOptions): Promise<AuditReport> {
    return this.#http.json('GET', path`/admin/sales/${saleId}/audit`, options);
  }

  /** Running totals. Those that the instances keep drop when one of them stops. */
  async funnel(saleId: string, options?: CallOptions): Promise<Funnel> {
    return this.#http.json('GET', path`/admin/sales/${saleId}/funnel`, options);
  }

  /** Who waits in the sale's room, and how fast they come through. To change the pace, put the sale again. */
  async room(saleId: string, options?: CallOptions): Promise<AdminRoom> {
    return this.#http.json('GET', path`/admin/sales/${saleId}/room`, options);
  }

  /** Generates `count` codes, or imports `codes`. If the answer to a `count` is lost, look in the list first. */
  async addCodes(saleId: string, input: CodesInput, options?: CallOptions): Promise<AddedCodes> {
    const call = { ...options, body: input, once: input.count !== undefined };
    return this.#http.json('POST', path`/admin/sales/${saleId}/codes`, call);
  }

  /** A sale's access codes, oldest first. With `code`, only that one. */
  codes(
    saleId: string,
    { code }: { code?: string | undefined } = {},
    options?: CallOptions,
  ): AsyncGenerator<AccessCode, void> {
    const call = (cursor: string | undefined): object => ({ ...options, query: { code, limit: PAGE, cursor } });
    return paged(
      (cursor) => this.#http.json<CodePage>('GET', path`/admin/sales/${saleId}/codes`, call(cursor)),
      (page) => page.codes,
    );
  }

  async codesCsv(saleId: string, { verbatim, signal }: ExportOptions = {}): Promise<ReadableStream<Uint8Array>> {
    return this.#http.stream(path`/admin/sales/${saleId}/codes.csv`, { query: { verbatim }, signal });
  }

  /** Resolves to how many of them were not revoked yet. */
  async revokeCodes(saleId: string, codes: readonly string[], options?: CallOptions): Promise<number> {
    const route = path`/admin/sales/${saleId}/codes/revoke`;
    return (await this.#http.json<{ revoked: number }>('POST', route, { ...options, body: { codes } })).revoked;
  }

  /** A sale's orders, oldest first. */
  orders(saleId: string, options?: CallOptions): AsyncGenerator<Order, void> {
    return this.#orders(path`/admin/sales/${saleId}/orders`, {}, options);
  }

  /** Orders across sales. */
  searchOrders(filter: OrderFilter, options?: CallOptions): AsyncGenerator<Order, void> {
    return this.#orders('/admin/orders', filter, options);
  }

  /** With `rows: 'lines'`, the file has a row for each line of each order. */
  async ordersCsv(
    saleId: string,
    { signal, verbatim, rows }: ExportOptions & { rows?: 'orders' | 'lines' | undefined } = {},
  ): Promise<ReadableStream<Uint8Array>> {
    return this.#http.stream(path`/admin/sales/${saleId}/orders.csv`, { query: { verbatim, rows }, signal });
  }

  /** The payments and refunds of all sales, from the time `from` until just before `to`. */
  moneyCsv({ signal, ...query }: MoneyQuery & CallOptions = {}): Promise<ReadableStream<Uint8Array>> {
    return this.#http.stream('/admin/money.csv', { query, signal });
  }

  async totals(saleId: string, options?: CallOptions): Promise<SaleTotals> {
    return this.#http.json('GET', path`/admin/sales/${saleId}/totals`, options);
  }

  async order(id: string, options?: CallOptions): Promise<OrderDetail> {
    return this.#http.json('GET', path`/admin/orders/${id}`, options);
  }

  /** What became of a purchase, whether or not it made an order. */
  async request(id: string, options?: CallOptions): Promise<RequestReport> {
    return this.#http.json('GET', path`/admin/requests/${id}`, options);
  }

  /** A buyer's purchases that are processing or have failed. */
  requestsOf(buyerId: string, options?: CallOptions): Promise<RequestList> {
    return this.#http.json('GET', '/admin/requests', { ...options, query: { buyerId } });
  }

  /** The orders, places and purchases of a buyer's id, or of the id of a payment, an order, a request or a place. */
  search(id: string, options?: CallOptions): Promise<Findings> {
    return this.#http.json('GET', '/admin/search', { ...options, query: { id } });
  }

  /** All that is kept about a buyer. */
  async exportBuyer(id: string, options?: CallOptions): Promise<BuyerExport> {
    return this.#http.json('GET', path`/admin/buyers/${id}`, options);
  }

  /** Puts a random pseudonym in the place of the id. Sent once: a second call would find nothing, and report that. */
  async eraseBuyer(id: string, options?: CallOptions): Promise<ErasureReport> {
    return this.#http.json('DELETE', path`/admin/buyers/${id}`, { ...options, once: true });
  }

  /** Check the order's `status`: a late payment can leave it `REFUND_DUE`. */
  async pay(orderId: string, payment: PayInput, options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/admin/orders/${orderId}/pay`, { ...options, body: payment });
  }

  /** Any number of payments. Check each result: it has a `problem`, or an `order` that may be `REFUND_DUE`. */
  async payMany(payments: readonly OrderPayment[], options?: CallOptions): Promise<PayResult[]> {
    const all: PayResult[] = [];
    for (let from = 0; from < payments.length; from += PAGE) {
      const call = { ...options, body: { payments: payments.slice(from, from + PAGE) } };
      all.push(...(await this.#http.json<{ results: PayResult[] }>('POST', '/admin/orders/pay', call)).results);
    }
    return all;
  }

  /** Makes a `REFUND_DUE` order `PAID`, if stock and limits allow. */
  async reinstate(orderId: string, options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/admin/orders/${orderId}/reinstate`, options);
  }

  async cancel(orderId: string, options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/admin/orders/${orderId}/cancel`, options);
  }

  async extend(orderId: string, payBy: string | Date, options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/admin/orders/${orderId}/extend`, { ...options, body: { payBy } });
  }

  /** Keeps only these units of an unpaid order. */
  async reduce(orderId: string, lines: ReduceInput['lines'], options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/admin/orders/${orderId}/reduce`, { ...options, body: { lines } });
  }

  async refund(orderId: string, refund: RefundInput, options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/admin/orders/${orderId}/refund`, { ...options, body: refund });
  }

  /** Records that a rejected payment was given back. */
  async returnPayment(orderId: string, paymentId: string, options?: CallOptions): Promise<Order> {
    return this.#http.json('POST', path`/admin/orders/${orderId}/return-payment`, { ...options, body: { paymentId } });
  }

  /** The requests that the workers gave up on, newest first. */
  deadLetters(options?: CallOptions): AsyncGenerator<DeadLetter, void> {
    return paged(
      (cursor) => this.#http.json<DeadLetterPage>('GET', '/admin/dead-letters', { ...options, query: { cursor } }),
      (page) => page.deadLetters,
    );
  }

  quarantine(options?: CallOptions): Promise<QuarantineState> {
    return this.#http.json('GET', '/admin/quarantine', options);
  }

  /** What the gates knew and the ledger has lost, for the active quarantine or else the last one. */
  lostOrders(options?: CallOptions): AsyncGenerator<LostOrder, void> {
    const route = '/admin/quarantine/orders';
    return paged(
      (cursor) => this.#http.json<LostOrderPage>('GET', route, { ...options, query: { limit: PAGE, cursor } }),
      (page) => page.orders,
    );
  }

  /** Enters any number of lost orders again. Safe to repeat. Check the report: some may be refused. */
  async enterOrders(orders: readonly (OrderEntry | Order)[], options?: CallOptions): Promise<EntryReport> {
    const total: EntryReport = { entered: 0, refused: [], refundsToRepeat: [] };
    const inTurn = inEntryOrder(orders);
    for (let from = 0; from < inTurn.length; from += PAGE) {
      const body = { orders: inTurn.slice(from, from + PAGE) };
      const report = await this.#http.json<EntryReport>('POST', '/admin/quarantine/orders', { ...options, body });
      total.entered += report.entered;
      total.refused.push(...report.refused);
      total.refundsToRepeat.push(...report.refundsToRepeat);
    }
    return total;
  }

  async liftQuarantine(options?: CallOptions): Promise<void> {
    return this.#http.json('DELETE', '/admin/quarantine', options);
  }

  async instances(options?: CallOptions): Promise<Instance[]> {
    return (await this.#http.json<InstanceList>('GET', '/admin/instances', options)).instances;
  }

  health(options?: CallOptions): Promise<Health> {
    return this.#http.json('GET', '/admin/health', options);
  }

  /** The name, the scope and the limits of this client's key. */
  whoami(options?: CallOptions): Promise<Caller> {
    return this.#http.json('GET', '/admin/whoami', options);
  }

  settings(options?: CallOptions): Promise<Settings> {
    return this.#http.json('GET', '/admin/settings', options);
  }

  changeSettings(patch: SettingsPatch, options?: CallOptions): Promise<Settings> {
    return this.#http.json('PATCH', '/admin/settings', { ...options, body: patch });
  }

  /** Who changed which live settings, newest first. */
  settingsLog(options?: CallOptions): AsyncGenerator<SettingsLog['changes'][number], void> {
    return paged(
      (cursor) => this.#http.json<SettingsLog>('GET', '/admin/settings/log', { ...options, query: { cursor } }),
      (page) => page.changes,
    );
  }

  /** Who changed what, newest first. */
  activity(
    filter: Pick<ActivityQuery, 'saleId' | 'actor'> = {},
    options?: CallOptions,
  ): AsyncGenerator<Activity, void> {
    return paged(
      (cursor) => this.#http.json<ActivityPage>('GET', '/admin/activity', { ...options, query: { ...filter, cursor } }),
      (page) => page.activity,
    );
  }

  /** The blocked buyers and address ranges, newest first. */
  blocks(filter: Pick<BlockQuery, 'kind' | 'value'> = {}, options?: CallOptions): AsyncGenerator<Block, void> {
    return paged(
      (cursor) => this.#http.json<BlockPage>('GET', '/admin/blocks', { ...options, query: { ...filter, cursor } }),
      (page) => page.blocks,
    );
  }

  /** Resolves to how many of them were not blocked yet. */
  async block(body: BlockInput, options?: CallOptions): Promise<number> {
    return (await this.#http.json<{ added: number }>('POST', '/admin/blocks', { ...options, body })).added;
  }

  /** Resolves to how many of them were blocked. */
  async unblock(body: BlockInput, options?: CallOptions): Promise<number> {
    return (await this.#http.json<{ removed: number }>('POST', '/admin/blocks/remove', { ...options, body })).removed;
  }

  async keys(options?: CallOptions): Promise<ApiKey[]> {
    return (await this.#http.json<ApiKeyList>('GET', '/admin/keys', options)).keys;
  }

  /** If the answer is lost, so is the key: revoke it and make another. */
  createKey(key: KeyInput, options?: CallOptions): Promise<NewApiKey> {
    return this.#http.json('POST', '/admin/keys', { ...options, body: key, once: true });
  }

  async revokeKey(name: string, options?: CallOptions): Promise<void> {
    return this.#http.json('DELETE', path`/admin/keys/${name}`, { ...options, once: true });
  }

  async signingKeys(options?: CallOptions): Promise<SigningKey[]> {
    return (await this.#http.json<SigningKeyList>('GET', '/admin/signing-keys', options)).keys;
  }

  rotateSigningKey(purpose: Purpose, options?: CallOptions): Promise<SigningKey> {
    return this.#http.json('POST', '/admin/signing-keys', { ...options, body: { purpose }, once: true });
  }

  async revokeSigningKey(id: string, options?: CallOptions): Promise<void> {
    return this.#http.json('DELETE', path`/admin/signing-keys/${id}`, { ...options, once: true });
  }

  /** One page rather than an iterator, because the caller has to store `next` with what it did about the events. */
  async events<T extends EventType = EventBody['type']>(
    saleId: string,
    { signal, ...query }: FeedOptions<T> = {},
  ): Promise<FeedPage<BodyOf<T>>> {
    return this.#http.json('GET', path`/admin/sales/${saleId}/events`, { query, signal });
  }

  async webhooks(options?: CallOptions): Promise<ListedWebhook[]> {
    return (await this.#http.json<{ webhooks: ListedWebhook[] }>('GET', '/admin/webhooks', options)).webhooks;
  }

  async webhook(id: string, options?: CallOptions): Promise<WebhookDetail> {
    return this.#http.json('GET', path`/admin/webhooks/${id}`, options);
  }

  async putWebhook(id: string, webhook: WebhookInput, options?: CallOptions): Promise<WebhookWithSecret> {
    return this.#http.json('PUT', path`/admin/webhooks/${id}`, { ...options, body: webhook });
  }

  async deleteWebhook(id: string, options?: CallOptions): Promise<void> {
    return this.#http.json('DELETE', path`/admin/webhooks/${id}`, { ...options, once: true });
  }

  /** Sent once: a second rotation would retire the secret that the shop still uses. */
  async rotateWebhookSecret(
    id: string,
    { signal, ...body }: CallOptions & { overlapSeconds?: number } = {},
  ): Promise<WebhookWithSecret> {
    return this.#http.json('POST', path`/admin/webhooks/${id}/rotate`, { body, signal, once: true });
  }

  webhookFailures(id: string, options?: CallOptions): AsyncGenerator<Failure, void> {
    return paged(
      (cursor) =>
        this.#http.json<FailurePage>('GET', path`/admin/webhooks/${id}/failures`, { ...options, query: { cursor } }),
      (page) => page.failures,
    );
  }

  /** Sends one failed delivery again, or all of them. Resolves to how many. */
  async replayFailures(id: string, { eventId, signal }: CallOptions & { eventId?: string } = {}): Promise<number> {
    const route = `${path`/admin/webhooks/${id}/failures`}${eventId === undefined ? '' : path`/${eventId}`}/replay`;
    return (await this.#http.json<{ replayed: number }>('POST', route, { signal, once: true })).replayed;
  }

  async replayEvents(id: string, from: { saleId: string; cursor?: string }, options?: CallOptions): Promise<void> {
    await this.#http.json('POST', path`/admin/webhooks/${id}/replay`, { ...options, body: from, once: true });
  }

  #orders(route: string, filter: OrderFilter, options?: CallOptions): AsyncGenerator<Order, void> {
    return paged(
      (cursor) => this.#http.json<OrderPage>('GET', route, { ...options, query: { ...filter, limit: PAGE, cursor } }),
      (page) => page.orders,
    );
  }
}
