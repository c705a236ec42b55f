import type { FastifyRequest } from 'fastify';
import Type from 'typebox';
import { DEFAULT_PAGE } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import type { Blocking } from '../../http/identity/blocking.ts';
import { sendRefusal } from '../../http/problems.ts';
import { type Http, pageOf } from '../../http/routing.ts';
import { type BlockKind, blockedValue, blockId } from '../../ledger/blocks.ts';
import type { BlockRow } from '../../ledger/tables.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Db } from '../../platform/sql/dialect.ts';
import { isRefusal, type Refusal } from '../../sale/commands.ts';
import type { LiveSettings } from '../settings/live-settings.ts';
import type { BlockChange } from './change.ts';
import type { BlockLists } from './lists.ts';
import { BlockInput, BlockPage, BlockQuery } from './schemas.ts';

export interface BlockNeeds {
  database: Database;
  settings: LiveSettings;
  blocks: BlockLists;
  blocking: Blocking;
}

export function blockRoutes(http: Http, { database, settings, blocks, blocking }: BlockNeeds): void {
  /** Resolves to the number of entries that changed. */
  const apply = async (change: BlockChange, request: FastifyRequest): Promise<{ count: number } | Refusal> => {
    const outcome = await settings.change({}, request.actor, change);
    if (isRefusal(outcome)) return outcome;
    request.changes = outcome.changes;
    await blocks.refresh();
    return { count: outcome.changes.reduce((sum, { count = 0 }) => sum + count, 0) };
  };

  http.get(
    '/admin/blocks',
    {
      schema: {
        summary: 'List the blocked buyers and address ranges, newest first',
        querystring: BlockQuery,
        response: { 200: BlockPage },
      },
    },
    async ({ query: { limit = DEFAULT_PAGE, ...filter } }) => {
      const found = await database.read((db) => findBlocks(db, filter, limit + 1));
      const { rows, next } = pageOf(found, limit, (row) => `${row.version}.${row.ordinal}`);
      const page = rows.map((row) => {
        return {
          kind: row.kind as BlockKind,
          value: blockedValue(row),
          at: formatTime(row.changed_at),
          actor: row.actor,
        };
      });
      return { blocks: page, next };
    },
  );

  http.post(
    '/admin/blocks',
    {
      config: { activity: { action: 'block.add' } },
      schema: {
        summary: 'Block buyers and address ranges',
        description: 'Other blocks stay. The change is in force on every instance within a second.',
        body: BlockInput,
        response: { 200: Type.Object({ added: Type.Integer({ description: 'Those that were not blocked yet.' }) }) },
      },
    },
    async (request, reply) => {
      const { body, raw } = request;
      const outcome = await apply({ ...body, mode: 'add', addressesHidden: blocking.addressesHidden(raw) }, request);
      return isRefusal(outcome) ? sendRefusal(reply, outcome) : { added: outcome.count };
    },
  );

  http.post(
    '/admin/blocks/remove',
    {
      schema: {
        summary: 'Unblock buyers and address ranges',
        body: BlockInput,
        response: { 200: Type.Object({ removed: Type.Integer({ description: 'Those that were blocked.' }) }) },
      },
    },
    async (request, reply) => {
      const outcome = await apply({ ...request.body, mode: 'remove' }, request);
      return isRefusal(outcome) ? sendRefusal(reply, outcome) : { removed: outcome.count };
    },
  );
}

function findBlocks(db: Db, { kind, value, cursor }: BlockQuery, limit: number): Promise<BlockRow[]> {
  let query = db.selectFrom('spillway_blocks').selectAll().where('lifted_at', 'is', null);
  if (kind !== undefined) query = query.where('kind', '=', kind);
  if (value !== undefined) query = query.where('id', 'in', [blockId('buyer', value), blockId('range', value)]);
  if (cursor !== undefined) {
    const [version = 0, ordinal = 0] = cursor.split('.').map(Number);
    query = query
      .where('version', '<=', version)
      .where((eb) => eb.or([eb('version', '<', version), eb('ordinal', '<', ordinal)]));
  }
  return query.orderBy('version', 'desc').orderBy('ordinal', 'desc').limit(limit).execute();
}
