import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import Type from 'typebox';
import { DEFAULT_PAGE, IdParams, InvalidInput } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { toSale } from '../../formats/rows.ts';
import { CSV_FORMAT, keepAsText } from '../../formats/spreadsheet.ts';
import { bulkTurn, watchDownload } from '../../http/download.ts';
import { sendProblem, sendRefusal } from '../../http/problems.ts';
import { couldExist, type Http, pageOf } from '../../http/routing.ts';
import { saleRow } from '../../ledger/sales.ts';
import type { SaleRow } from '../../ledger/tables.ts';
import type { Clock } from '../../platform/clock.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { Log } from '../../platform/telemetry/log.ts';
import { isRefusal } from '../../sale/commands.ts';
import { LIMITS } from '../../sale/limits.ts';
import { ExportQuery } from '../reports/schemas.ts';
import type { Codes } from './codes.ts';
import {
  AccessCode,
  AddedCodes,
  CodePage,
  CodeQuery,
  CodesInput,
  Redeemed,
  RedeemInput,
  Revoked,
  RevokeInput,
} from './schemas.ts';
import { addCodes, findCodes, mapInTurns, newRows, revokeCodes } from './store.ts';
import type { CodeRow } from './tables.ts';
import { generateCode } from './text.ts';

/** Whoever reads a code can use it, so a key that may only read does not see them. */
const SECRET = { scope: 'admin' } as const;

export function redeemRoute(http: Http, catalog: Catalog, codes: Codes): void {
  http.post(
    '/seckill/code',
    {
      config: { limitedAs: 'code' },
      schema: { summary: 'Redeem an access code', body: RedeemInput, response: { 200: Redeemed } },
    },
    async ({ body, buyer }, reply) => {
      const sale = await catalog.visible(body.saleId);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      const outcome = await codes.redeem(sale, buyer, body);
      return isRefusal(outcome) ? sendRefusal(reply, outcome) : outcome;
    },
  );
}

export function codeRoutes(http: Http, { database, clock, log }: { database: Database; clock: Clock; log: Log }): void {
  const find = async (id: string): Promise<SaleRow | undefined> =>
    couldExist(id) ? database.read((db) => saleRow(db, id)) : undefined;
  const exists = async (id: string): Promise<boolean> => (await find(id)) !== undefined;

  http.post(
    '/admin/sales/:id/codes',
    {
      config: { activity: { action: 'code.add' } },
      schema: {
        summary: 'Generate or import access codes',
        description: 'Send either `count` or `codes`.',
        params: IdParams,
        body: CodesInput,
        response: { 201: AddedCodes },
      },
    },
    async ({ params: { id }, body: { count, codes: given, uses = 1 } }, reply) => {
      if ((count === undefined) === (given === undefined)) {
        throw new InvalidInput(undefined, 'must have either count, to generate codes, or codes, to import them');
      }
      const sale = await find(id);
      if (sale === undefined) return sendProblem(reply, 'unknown_sale');
      if (toSale(sale).archivedAt !== undefined) return sendProblem(reply, 'archived');
      const codes = given?.map((code) => code.trim()) ?? (await mapInTurns(count ?? 0, generateCode));
      const added = await addCodes(database, id, await newRows(id, codes, uses, clock.now()));
      if (typeof added !== 'number') return sendRefusal(reply, added);
      return reply.code(201).header('cache-control', 'no-store').send({ codes, added });
    },
  );

  http.post(
    '/admin/sales/:id/codes/revoke',
    {
      config: { activity: { action: 'code.revoke' } },
      schema: {
        summary: 'Revoke access codes',
        description: 'The passes that they gave lose their access. Orders and places in line stay.',
        params: IdParams,
        body: RevokeInput,
        response: { 200: Revoked },
      },
    },
    async ({ params: { id }, body: { codes } }, reply) => {
      if (!(await exists(id))) return sendProblem(reply, 'unknown_sale');
      return { revoked: await revokeCodes(database, id, codes, clock.now()) };
    },
  );

  http.get(
    '/admin/sales/:id/codes',
    {
      config: SECRET,
      schema: {
        summary: "List a sale's access codes, oldest first",
        params: IdParams,
        querystring: CodeQuery,
        response: { 200: CodePage },
      },
    },
    async ({ params: { id }, query: { limit = DEFAULT_PAGE, ...filter } }, reply) => {
      if (!(await exists(id))) return sendProblem(reply, 'unknown_sale');
      const found = await findCodes(database, id, { ...filter, limit: limit + 1 });
      const { rows, next } = pageOf(found, limit, (row) => row.sort_key);
      reply.header('cache-control', 'no-store');
      return { codes: rows.map(codeView), next };
    },
  );

  http.get(
    '/admin/sales/:id/codes.csv',
    {
      config: SECRET,
      // Fastify answers HEAD by reading the whole stream and throwing it away.
      exposeHeadRoute: false,
      schema: {
        summary: "Export a sale's access codes",
        params: IdParams,
        querystring: ExportQuery,
        response: { 200: { description: 'The codes', content: { 'text/csv': { schema: Type.Unknown() } } } },
      },
    },
    async ({ params: { id }, query: { verbatim = false }, socket }, reply) => {
      if (!(await exists(id))) return sendProblem(reply, 'unknown_sale');
      const file = Readable.from(codesCsv(database, id, verbatim), { objectMode: false });
      file.once('error', (error) => log.error({ err: error, saleId: id }, 'an export failed'));
      watchDownload(file, socket);
      return reply
        .type('text/csv; charset=utf-8')
        .header('content-disposition', `attachment; filename="${id}-codes.csv"`)
        .header('cache-control', 'no-store')
        .send(file);
    },
  );
}

function codeView({ code, uses, used, created_at, revoked_at }: CodeRow): AccessCode {
  const status = revoked_at !== null ? 'REVOKED' : used < uses ? 'ACTIVE' : 'USED_UP';
  return { code, status, uses, used, createdAt: formatTime(created_at) };
}

async function* codesCsv(database: Database, saleId: string, verbatim: boolean): AsyncGenerator<string> {
  const columns = Object.keys(AccessCode.properties);
  yield stringify([columns], { ...CSV_FORMAT, bom: !verbatim });
  let cursor: string | undefined;
  for (;;) {
    await bulkTurn();
    const page = await findCodes(database, saleId, { cursor, limit: LIMITS.page });
    if (page.length === 0) return;
    const rows = page.map((row) => ({ ...codeView(row), code: verbatim ? row.code : keepAsText(row.code) }));
    yield stringify(rows, { ...CSV_FORMAT, columns });
    cursor = page.at(-1)?.sort_key;
  }
}
