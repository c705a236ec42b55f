// Every admin route that is not a read is logged. No route has to ask for this, so none can forget it.
// The entry is written before the call and completed after it, so a crash in between cannot hide a change.
import type { FastifyInstance, FastifyRequest, RouteOptions } from 'fastify';
import { changesBetween, isRecord } from '../../api/changes.ts';
import { orderView } from '../../api/views.ts';
import { couldExist } from '../../http/routing.ts';
import { readOrder } from '../../ledger/orders.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { SECRET_ROUTES } from '../keys/require-key.ts';
import { isRehearsalId } from '../rehearsal/schemas.ts';
import { inputsOf, redact } from './redact.ts';
import type { LoggedChange } from './schemas.ts';
import { ActivityWriter, type Entry } from './store.ts';

type Read = (id: string) => Promise<object | undefined>;

declare module 'fastify' {
  interface FastifyRequest {
    /** Set by a handler that knows exactly what it changed. With an empty list, the call is not logged. */
    changes: LoggedChange[] | undefined;
  }
  interface FastifyContextConfig {
    /**
     * How the activity log records this route. Without it, the entry has an action made from the path, and the call's
     * inputs. `read` gives the state of what the path's id names, and is called before and after the call.
     * `timeline` is for a call that a checkout makes for every order: only the order's own timeline records it.
     */
    activity?: { action?: string; read?: Read } | 'timeline';
  }
}

interface Needs {
  database: Database;
  clock: Clock;
  log: Log;
}

interface Begun {
  entry: Entry;
  /** Finds the difference, if the state before the call was read. */
  compare?: () => Promise<{ changes: LoggedChange[]; created: boolean }>;
}

/** Other ids in a path are not kept, because one may be a code or a buyer's id. */
const NAMED = /^\/admin\/(sales|orders|webhooks|keys|signing-keys)\/:(\w+)/;
const VERBS: Readonly<Record<string, string>> = { PUT: 'update', PATCH: 'update', DELETE: 'delete' };

/** `POST /admin/sales/:id/pause` is `sale.pause`, and `DELETE /admin/webhooks/:id` is `webhook.delete`. */
function actionOf(method: string, url: string): string {
  const [subject = '', ...rest] = url.split('/').filter((part, index) => index > 1 && !part.startsWith(':'));
  const verb = VERBS[method] ?? (rest.length === 0 ? 'create' : []);
  return [subject.replace(/s$/, ''), ...rest, verb].flat().join('.');
}

export function recordActivity(scope: FastifyInstance, needs: Needs): void {
  const writer = new ActivityWriter(needs.database);
  const running = new WeakMap<FastifyRequest, Begun>();
  scope.decorateRequest('changes');

  scope.addHook('onRoute', (route: RouteOptions) => {
    const { activity = {} } = route.config ?? {};
    if (activity === 'timeline' || [route.method].flat().every((each) => each === 'GET' || each === 'HEAD')) return;

    const begin = async (request: FastifyRequest): Promise<void> => {
      const begun = await describeCall(needs.database, request, activity, writer.newId(needs.clock.now()));
      if (begun === undefined) return;
      await writer.add(begun.entry);
      running.set(request, begun);
    };
    const finish = async (request: FastifyRequest, status: number): Promise<void> => {
      const begun = running.get(request);
      // After a 5xx the outcome is unknown, and the entry stays unconfirmed.
      if (begun === undefined || status >= 500) return;
      try {
        await writer.replace(begun.entry.id, status < 400 ? await completed(request, begun) : undefined);
      } catch (err) {
        needs.log.warn({ err, action: begun.entry.action }, 'an entry of the activity log stays unconfirmed');
      }
    };
    route.preHandler = [...[route.preHandler ?? []].flat(), begin];
    route.onSend = [
      ...[route.onSend ?? []].flat(),
      (request, reply, payload, done): void => void finish(request, reply.statusCode).then(() => done(null, payload)),
    ];
  });
}

/** Undefined for a call that cannot change anything that lasts. */
async function describeCall(
  database: Database,
  { method, routeOptions: { url = '' }, params, body, actor }: FastifyRequest,
  { action = actionOf(method, url), read }: { action?: string; read?: Read },
  entryId: string,
): Promise<Begun | undefined> {
  const input = isRecord(body) ? body : {};
  const [, subject, param = ''] = NAMED.exec(url) ?? [];
  const id = (params as Record<string, string>)[param];
  if (input.dryRun === true || (id !== undefined && !couldExist(id))) return undefined;

  const isOrder = subject === 'orders';
  const readState = isOrder ? (orderId: string): ReturnType<Read> => orderState(database, orderId) : read;
  const before = id === undefined ? undefined : await readState?.(id);
  const saleId = subject === 'sales' ? id : { ...input, ...before }.saleId;
  if (typeof saleId === 'string' && isRehearsalId(saleId)) return undefined;

  const target = url === '/admin/keys' ? String(input.name) : subject === 'sales' ? undefined : id;
  const entry: Entry = {
    id: entryId,
    kind: SECRET_ROUTES.test(url) ? 'secret' : isOrder ? 'order' : 'general',
    actor,
    action,
    saleId: typeof saleId === 'string' ? saleId : null,
    target: target ?? null,
    confirmed: false,
    ...redact(inputsOf(body).filter(({ field }) => field !== 'name' || input.name !== target)),
  };
  if (id === undefined || readState === undefined) return { entry };
  const compare: Begun['compare'] = async () => {
    return { changes: changesBetween(before ?? {}, (await readState(id)) ?? {}), created: before === undefined };
  };
  return { entry, compare };
}

/** Undefined if the call changed nothing. */
async function completed(request: FastifyRequest, { entry, compare }: Begun): Promise<Entry | undefined> {
  const { changes: exact, method, body } = request;
  if (exact) return exact.length === 0 ? undefined : { ...entry, confirmed: true, ...redact(exact) };
  if (compare === undefined) return { ...entry, confirmed: true };
  const { changes, created } = await compare();
  if (changes.length === 0) return undefined;
  const action = created ? entry.action.replace(/update$/, 'create') : entry.action;
  // The body of a PUT is the new state, which the difference already shows.
  const inputs = method === 'PUT' ? [] : inputsOf(body);
  return { ...entry, action, confirmed: true, ...redact([...changes, ...inputs]) };
}

async function orderState(database: Database, id: string): Promise<object | undefined> {
  const found = await readOrder(database, id);
  if (found === undefined) return undefined;
  const view = orderView({ id: found.saleId, terms: {} }, found.order);
  const { saleId, status, quantity, refundedQuantity, amount, version } = view;
  return { saleId, status, quantity, refundedQuantity, amount, version };
}
