import Type from 'typebox';
import { DEFAULT_PAGE, PageQuery } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import { orderView } from '../../api/views.ts';
import type { Tokens } from '../../checkout/tokens.ts';
import type { GateSync } from '../../gate/sync.ts';
import { type Http, pageOf } from '../../http/routing.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import { listLostOrders } from '../../ledger/quarantine/lost-orders.ts';
import type { Quarantine } from '../../ledger/quarantine/quarantine.ts';
import { readQuarantines } from '../../ledger/quarantine/store.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { enterOrders } from './enter.ts';
import { EntryInput, EntryReport, LostOrderPage, QuarantineState } from './schemas.ts';

interface Needs {
  database: Database;
  committer: Committer;
  tokens: Tokens;
  quarantine: Quarantine;
  sync: GateSync | undefined;
  log: Log;
}

export function quarantineRoutes(http: Http, needs: Needs): void {
  const { database, quarantine, sync, log } = needs;

  http.get(
    '/admin/quarantine',
    {
      config: { sales: 'none' },
      schema: { summary: 'Tell whether the ledger is in quarantine', response: { 200: QuarantineState } },
    },
    async () => {
      const { active } = await database.read(readQuarantines);
      return {
        active: active !== undefined,
        reason: active?.reason ?? null,
        since: active ? formatTime(active.since) : null,
      };
    },
  );

  http.delete(
    '/admin/quarantine',
    {
      config: { activity: { action: 'quarantine.lift' } },
      schema: {
        summary: 'Lift the quarantine, and accept the ledger as it is',
        response: { 204: Type.Null({ description: 'Lifted' }) },
      },
    },
    async (request, reply) => {
      const { actor } = request;
      const lifted = await quarantine.lift(actor);
      if (lifted) log.warn({ actor }, 'an operator has lifted the quarantine');
      request.changes = lifted ? [{ field: 'active', from: true, to: false }] : [];
      return reply.code(204).send(null);
    },
  );

  http.get(
    '/admin/quarantine/orders',
    {
      schema: {
        summary: 'List the orders that the gates knew and the ledger has lost, or has lost a change to',
        querystring: Type.Object(PageQuery),
        response: { 200: LostOrderPage },
      },
    },
    async ({ query: { limit = DEFAULT_PAGE, cursor } }) => {
      // The list must be whole even if no scheduler has got to every gate yet.
      if (cursor === undefined) await sync?.checkGates();
      const found = await listLostOrders(database, cursor ?? '', limit + 1);
      const { rows, next } = pageOf(found, limit, ({ order }) => order.id);
      const ids = rows.map(({ order }) => order.id);
      const inLedger = await database.read((db) =>
        db.selectFrom('spillway_orders').select(['id', 'status']).where(database.dialect.isIn('id', ids)).execute(),
      );
      const statuses = new Map(inLedger.map(({ id, status }) => [id, status]));
      // The sale may be lost too, so an order is shown without its checkout link.
      const orders = rows.map(({ saleId, order }) => ({
        ...orderView({ id: saleId, terms: {} }, order),
        ledgerStatus: statuses.get(order.id) ?? null,
      }));
      return { orders, next };
    },
  );

  http.post(
    '/admin/quarantine/orders',
    {
      config: { activity: { action: 'quarantine.enter' } },
      schema: {
        summary: 'Enter lost orders again, under their own ids and with their payments',
        description: 'Safe to repeat. An order that the ledger has in the same state, or a later one, is left alone.',
        body: EntryInput,
        response: { 200: EntryReport },
      },
    },
    ({ body, actor }) => enterOrders(needs, body.orders, actor),
  );
}
