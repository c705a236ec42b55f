import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, InvalidInput, PageQuery, readCursor } from '../../api/common.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { failureCursor, parseFailureCursor } from '../../formats/cursors.ts';
import { sendProblem } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import { findCursor } from '../events/feed.ts';
import { DEFAULT_EVENT_TYPES } from '../events/schemas.ts';
import { isForbidden } from './destinations.ts';
import { listWithHealth, withHealth } from './health.ts';
import { WEBHOOK_CALLS } from './openapi.ts';
import { countDeliveries, listFailures, replayFailures } from './outbox.ts';
import { newSecret } from './post.ts';
import {
  DEFAULT_OVERLAP_SECONDS,
  FailurePage,
  MAX_WEBHOOKS,
  Replayed,
  ReplayInput,
  RotateInput,
  WebhookDetail,
  WebhookId,
  WebhookInput,
  WebhookList,
  WebhookWithSecret,
} from './schemas.ts';
import { deleteWebhook, putWebhook, readWebhook, replayFrom, rotateSecret } from './store.ts';
import { failureView, webhookView } from './views.ts';

interface Needs {
  database: Database;
  catalog: Catalog;
  clock: Clock;
}

export function webhookRoutes(http: Http, needs: Needs): void {
  endpointRoutes(http, needs);
  deliveryRoutes(http, needs);
}

function endpointRoutes(http: Http, { database, clock }: Needs): void {
  const read = async (id: string): Promise<object | undefined> => {
    const row = await readWebhook(database, id);
    if (row === undefined) return undefined;
    const { url, events, disabled } = webhookView(row, clock.now());
    return { url, events, disabled };
  };

  http.put(
    '/admin/webhooks/:id',
    {
      config: { activity: { read }, webhooks: WEBHOOK_CALLS },
      schema: {
        summary: 'Create a webhook, or change and enable one',
        params: Type.Object({ id: WebhookId }),
        body: WebhookInput,
        response: { 200: WebhookWithSecret },
      },
    },
    async ({ params: { id }, body: { url, events = DEFAULT_EVENT_TYPES } }) => {
      const { username, password, hostname } = new URL(url);
      if (username || password) throw new InvalidInput('url', 'must hold no user or password: verify the signature');
      if (isForbidden(hostname)) throw new InvalidInput('url', 'must not be a link-local or metadata address');
      const wanted = { id, url, event_types: JSON.stringify([...new Set(events)]), secret: newSecret() };
      const row = await putWebhook(database, wanted, MAX_WEBHOOKS);
      if (row === undefined) throw new InvalidInput(undefined, `would make more than ${MAX_WEBHOOKS} webhooks`);
      return { ...webhookView(row, clock.now()), secret: row.secret };
    },
  );

  http.get(
    '/admin/webhooks',
    { schema: { summary: 'List the webhooks', response: { 200: WebhookList } } },
    async () => ({
      webhooks: await listWithHealth(database, clock.now()),
    }),
  );

  http.get(
    '/admin/webhooks/:id',
    { schema: { summary: 'Read a webhook and its backlog', params: IdParams, response: { 200: WebhookDetail } } },
    async ({ params: { id } }, reply) => {
      const row = couldExist(id) && (await readWebhook(database, id));
      if (!row) return sendProblem(reply, 'unknown_webhook');
      return { ...(await withHealth(database, row, clock.now())), deliveries: await countDeliveries(database, id) };
    },
  );

  http.delete(
    '/admin/webhooks/:id',
    {
      config: { activity: { read } },
      schema: { summary: 'Delete a webhook and its backlog', params: IdParams, response: { 204: Type.Null() } },
    },
    async ({ params: { id } }, reply) => {
      const deleted = couldExist(id) && (await deleteWebhook(database, id));
      return deleted ? reply.code(204).send(null) : sendProblem(reply, 'unknown_webhook');
    },
  );

  http.post(
    '/admin/webhooks/:id/rotate',
    {
      schema: {
        summary: "Replace a webhook's secret",
        params: IdParams,
        body: RotateInput,
        response: { 200: WebhookWithSecret },
      },
      preValidation: async (request) => {
        request.body ??= {};
      },
    },
    async ({ params: { id }, body: { overlapSeconds = DEFAULT_OVERLAP_SECONDS } }, reply) => {
      const oldUntil = clock.now() + overlapSeconds * 1_000;
      const row = couldExist(id) && (await rotateSecret(database, id, newSecret(), oldUntil));
      return row ? { ...webhookView(row, clock.now()), secret: row.secret } : sendProblem(reply, 'unknown_webhook');
    },
  );
}

function deliveryRoutes(http: Http, { database, catalog, clock }: Needs): void {
  http.get(
    '/admin/webhooks/:id/failures',
    {
      schema: {
        summary: 'List the deliveries that are failing or were given up, newest first',
        params: IdParams,
        querystring: Type.Object(PageQuery),
        response: { 200: FailurePage },
      },
    },
    async ({ params: { id }, query: { limit = DEFAULT_PAGE, cursor } }, reply) => {
      const before = readCursor(cursor, parseFailureCursor);
      if (!couldExist(id) || !(await readWebhook(database, id))) return sendProblem(reply, 'unknown_webhook');
      const failures = await listFailures(database, id, before, limit + 1);
      const { rows, next } = pageOf(failures, limit, (row) =>
        failureCursor({ at: row.first_failed_at as number, eventId: row.event_id }),
      );
      return { failures: rows.map(failureView), next };
    },
  );

  http.post(
    '/admin/webhooks/:id/failures/replay',
    { schema: { summary: 'Send every failed delivery again', params: IdParams, response: { 202: Replayed } } },
    async ({ params: { id } }, reply) => {
      const replayed = couldExist(id) ? await replayFailures(database, id, clock.now()) : undefined;
      return replayed === undefined ? sendProblem(reply, 'unknown_webhook') : reply.code(202).send({ replayed });
    },
  );

  http.post(
    '/admin/webhooks/:id/failures/:eventId/replay',
    {
      schema: {
        summary: 'Send one failed delivery again',
        params: Type.Object({ id: Type.String(), eventId: Type.String() }),
        response: { 202: Replayed },
      },
    },
    async ({ params: { id, eventId } }, reply) => {
      if (!couldExist(id) || !(await readWebhook(database, id))) return sendProblem(reply, 'unknown_webhook');
      const replayed = couldExist(eventId) && (await replayFailures(database, id, clock.now(), eventId));
      if (!replayed) return sendProblem(reply, 'not_found', { detail: "This event is not in the webhook's failures." });
      return reply.code(202).send({ replayed });
    },
  );

  http.post(
    '/admin/webhooks/:id/replay',
    {
      schema: {
        summary: "Send a sale's events again, from a cursor or from the start",
        params: IdParams,
        body: ReplayInput,
        response: { 202: ReplayInput },
      },
    },
    async ({ params: { id }, body: { saleId, cursor = '0' } }, reply) => {
      if ((await catalog.get(saleId)) === undefined) return sendProblem(reply, 'unknown_sale');
      const from = await database.read((db) => findCursor(db, saleId, cursor));
      if ('code' in from) return sendProblem(reply, from.code, from);
      const found = couldExist(id) && (await replayFrom(database, id, saleId, from));
      return found ? reply.code(202).send({ saleId, cursor }) : sendProblem(reply, 'unknown_webhook');
    },
  );
}
