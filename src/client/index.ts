export type { Problem } from '../api/common.ts';
export type { Order, OrderDetail, PayInput, RefundInput, Result, Token } from '../api/orders.ts';
export type { AdminSale, AuditReport, PublicSale, SaleInput } from '../api/sales.ts';
export type { Settings } from '../api/settings.ts';
export {
  type AdminClient,
  type AdminOptions,
  createAdminClient,
  type OrderFilter,
  type PutSaleOptions,
} from './admin.ts';
export { SpillwayError } from './error.ts';
export type { CallOptions, Connection } from './transport.ts';
