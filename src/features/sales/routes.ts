import type { IncomingHttpHeaders } from 'node:http';
import type { FastifyReply } from 'fastify';
import Type from 'typebox';
import { IdParams, InvalidInput, SaleId } from '../../api/common.ts';
import { AdminSale, SaleInput } from '../../api/sales.ts';
import { formatTime } from '../../api/strings.ts';
import { adminSaleView } from '../../api/views.ts';
import { toSale } from '../../formats/rows.ts';
import type { Gate } from '../../gate/gate.ts';
import type { GateSync } from '../../gate/sync.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { type Answer, couldExist, type Http } from '../../http/routing.ts';
import type { Committer } from '../../ledger/commit/committer.ts';
import { readSale, readStockedSale, saleRow } from '../../ledger/sales.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import { type Define, type End, isRefusal, type Switch } from '../../sale/commands.ts';
import { endOf } from '../../sale/model.ts';
import { newSeed } from '../draw/shuffle.ts';
import { isRehearsalId } from '../rehearsal/schemas.ts';
import { finishDeletion } from '../retention/sales.ts';
import { hasBegunAdmitting } from '../room/store.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import { closeEndedLine, pendingSkus } from './before-edit.ts';
import { toEdit } from './definition.ts';
import { saleListRoute } from './list-route.ts';
import { checkNewValues } from './new-values.ts';
import { definitionOf } from './shape.ts';

interface Needs {
  database: Database;
  committer: Committer;
  gate: Gate | undefined;
  sync: GateSync | undefined;
  settings: LiveSettings;
  clock: Clock;
  /** The chain and the public key that a new draw with a beacon gets. */
  beacon: NonNullable<Define['beacon']>;
}

const SWITCHES = [
  ['pause', 'Pause a sale', { type: 'switch', paused: true }],
  ['resume', 'Resume a sale', { type: 'switch', paused: false }],
  ['end', 'End a sale now', { type: 'end' }],
] as const;

export function saleRoutes(http: Http, { database, committer, gate, sync, settings, clock, beacon }: Needs): void {
  const sendSale = async (reply: FastifyReply, id: string): Answer<AdminSale> => {
    const sale = couldExist(id) ? await readStockedSale(database, id) : undefined;
    if (sale === undefined) return sendProblem(reply, 'unknown_sale');
    reply.header('etag', `"${sale.revision}"`);
    return adminSaleView(sale, settings.current.paused, clock.now());
  };
  const edit = async (reply: FastifyReply, id: string, command: Define | Switch | End): Answer<AdminSale> => {
    if (!couldExist(id)) return sendProblem(reply, 'unknown_sale');
    if (command.type === 'define' && isRehearsalId(id)) {
      const detail = 'Ids of this form belong to rehearsals, which cannot be made or edited here.';
      return sendProblem(reply, 'edit_refused', { detail });
    }
    const outcome = await committer.submit(id, command);
    return isRefusal(outcome) ? sendRefusal(reply, outcome) : sendSale(reply.code(outcome.created ? 201 : 200), id);
  };
  // For the activity log. The revision shows an edit even if another, at the same moment, has undone it.
  const readDefinition = async (id: string): Promise<object | undefined> => {
    const sale = await readSale(database, id);
    return sale && { revision: sale.revision, ...definitionOf(adminSaleView(sale, false, clock.now())) };
  };
  const readSwitches = async (id: string): Promise<object | undefined> => {
    const row = await database.read((db) => saleRow(db, id));
    const sale = row && toSale(row);
    return sale && { paused: sale.paused, endsAt: formatTime(endOf(sale)), revision: sale.revision };
  };

  http.put(
    '/admin/sales/:id',
    {
      config: { activity: { read: readDefinition } },
      schema: {
        summary: 'Create or update a sale from its whole definition',
        description: 'Honours `If-Match` with the `ETag` of an earlier read, and `If-None-Match: *` to create only.',
        params: Type.Object({ id: SaleId }),
        body: SaleInput,
        response: { 200: AdminSale, 201: AdminSale },
      },
    },
    async ({ params: { id }, body, headers }, reply) => {
      const stored = await readSale(database, id);
      if (stored?.archivedAt !== undefined) return sendProblem(reply, 'archived');
      const change = { ...toEdit(body, stored), expect: expected(headers) };
      checkNewValues(body, stored && { ...stored.terms, items: stored.items.map((item) => item.terms) });
      await (stored ? closeEndedLine(committer, stored) : finishDeletion({ database, sync }, id));
      const pending = stored && (await pendingSkus(gate, stored));
      const roomAdmits = stored && (await hasBegunAdmitting(database, stored));
      const seeds = { seed: newSeed(), roomSeed: newSeed().seed };
      return edit(reply, id, { type: 'define', saleId: id, ...change, pending, roomAdmits, ...seeds, beacon });
    },
  );

  saleListRoute(http, { database, settings, clock });

  http.get(
    '/admin/sales/:id',
    {
      schema: { summary: 'Read a sale and its stock from the ledger', params: IdParams, response: { 200: AdminSale } },
    },
    ({ params }, reply) => sendSale(reply, params.id),
  );

  for (const [action, summary, command] of SWITCHES) {
    http.post(
      `/admin/sales/:id/${action}`,
      {
        config: { activity: { read: readSwitches } },
        schema: { summary, params: IdParams, response: { 200: AdminSale } },
      },
      ({ params }, reply) => edit(reply, params.id, command),
    );
  }
}

// A proxy that compresses the answer marks its ETag weak, so the mark is ignored.
function expected(headers: IncomingHttpHeaders): Define['expect'] {
  const match = headers['if-match'];
  const noneMatch = headers['if-none-match'];
  if (noneMatch !== undefined && (noneMatch !== '*' || match !== undefined)) {
    throw new InvalidInput('If-None-Match', 'must be *, and cannot be sent with If-Match');
  }
  if (match === undefined) return noneMatch && 'none';
  return match === '*' ? 'any' : match.split(',').map((tag) => Number(/^\s*(?:W\/)?"?(\d+)"?\s*$/.exec(tag)?.[1]));
}
