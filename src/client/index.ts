export type { Problem } from '../api/common.ts';
export type { EventBody, FeedEvent, FeedPage } from '../api/events.ts';
export type { ApiKey, KeyInput, KeyScope, NewApiKey } from '../api/keys.ts';
export type { JoinInput, Place, Receipt } from '../api/line.ts';
export type { DeadLetter, Funnel, Instance } from '../api/operations.ts';
export type { Order, OrderDetail, PayInput, RefundInput, Result, Token } from '../api/orders.ts';
export type { SaleTotals } from '../api/reports.ts';
export type { RequestList, RequestReport } from '../api/requests.ts';
export type { AdminSale, AuditReport, PublicSale, SaleInput } from '../api/sales.ts';
export type { Settings } from '../api/settings.ts';
export type { Failure, Webhook, WebhookDetail, WebhookInput, WebhookWithSecret } from '../api/webhooks.ts';
export {
  type AdminClient,
  type AdminOptions,
  createAdminClient,
  type ExportOptions,
  type FeedOptions,
  type OrderFilter,
  type PutSaleOptions,
} from './admin.ts';
export type { BuyOptions, Outcome, Purchase } from './buy.ts';
export { type Client, type ClientOptions, createClient } from './buyer.ts';
export { SpillwayError } from './error.ts';
export type { SocketEvents } from './socket.ts';
export type { CallOptions, Connection } from './transport.ts';
