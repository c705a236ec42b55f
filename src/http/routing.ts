import type { Readable } from 'node:stream';
import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyReply,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import { SALE_ID_PATTERN } from '../sale/ids.ts';

/** A server on which one schema gives a route its check, its types and its OpenAPI page. */
export type Http = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;

/** What a handler returns: the body, or nothing once it has sent a problem. */
// biome-ignore lint/suspicious/noConfusingVoidType: awaiting a reply that was sent gives void
export type Answer<T> = Promise<T | void>;

/** Sends a body that is JSON already. */
export function sendJson(reply: FastifyReply, json: string | Buffer | Readable): FastifyReply {
  return reply.header('content-type', 'application/json; charset=utf-8').send(json);
}

const NAME = new RegExp(SALE_ID_PATTERN);

/** Whether an id from a path could name anything. One that cannot is not worth a query, and may hold a NUL. */
export function couldExist(id: string): boolean {
  return NAME.test(id);
}

/** Takes one row more than the page holds, which tells whether another page follows. */
export function pageOf<T>(rows: T[], limit: number, cursorOf: (row: T) => string): { rows: T[]; next: string | null } {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { rows: rows.slice(0, limit), next: last === undefined ? null : cursorOf(last) };
}
