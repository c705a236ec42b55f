export type { Problem } from '../api/common.ts';
export type { DrawState } from '../api/draws.ts';
export type {
  Order,
  OrderDetail,
  OrderPayment,
  PayInput,
  PayResult,
  ReduceInput,
  Refund,
  RefundInput,
  Result,
  Token,
} from '../api/orders.ts';
export type { AdminSaleSummary, PublicSaleSummary, SaleFilter } from '../api/sale-lists.ts';
export type { AdminSale, AuditReport, PublicSale, SaleInput } from '../api/sales.ts';
export type { Activity } from '../features/activity/schemas.ts';
export type { Block, BlockInput } from '../features/blocks/schemas.ts';
export type { CancelInput, CancelReport } from '../features/cancellation/schemas.ts';
export type { AccessCode, AddedCodes, CodesInput } from '../features/codes/schemas.ts';
export type { Entrant, EntrantFilter, LineSummary, RemovalInput, RemovalReport } from '../features/entrants/schemas.ts';
export type { AnyEvent, EventBody, FeedEvent, FeedPage, PlaceEvent, SaleEvent } from '../features/events/schemas.ts';
export type { Funnel } from '../features/funnel/schemas.ts';
export type { Health } from '../features/health/schemas.ts';
export type { Instance } from '../features/instances/schemas.ts';
export type { ApiKey, Caller, KeyInput, KeyScope, NewApiKey } from '../features/keys/schemas.ts';
export type { JoinInput, Place, Receipt } from '../features/line/schemas.ts';
export type { EntryReport, LostOrder, OrderEntry, QuarantineState } from '../features/quarantine/schemas.ts';
export type { SaleTotals } from '../features/reports/schemas.ts';
export type { DeadLetter, RequestList, RequestReport } from '../features/requests/schemas.ts';
export type { AdminRoom, PublicRoom, RoomPlace } from '../features/room/schemas.ts';
export type { Findings } from '../features/search/schemas.ts';
export type { Settings } from '../features/settings/schemas.ts';
export type { SigningKey } from '../features/signing-keys/schemas.ts';
export type {
  Failure,
  ListedWebhook,
  Webhook,
  WebhookDetail,
  WebhookInput,
  WebhookWithSecret,
} from '../features/webhooks/schemas.ts';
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
export type { PassStorage } from './passes.ts';
export type { RoomOptions, RoomOutcome, RoomProgress } from './room.ts';
export type { SocketEvents } from './socket.ts';
export type { CallOptions, Connection } from './transport.ts';
