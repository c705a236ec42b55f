// Input that a route would ignore is refused. No route has to ask for this, so none can forget it.
import type { FastifyRequest, preValidationHookHandler, RouteOptions } from 'fastify';
import { InvalidInput } from '../api/common.ts';
import type { Schema } from './body-schema.ts';

const API_PATH = /^\/(admin|seckill)(\/|$)/;
const MAX_NAME_LENGTH = 200;
/** A GET's body is never parsed. One of this length can only be a client's way to write nothing, such as `{}`. */
const EMPTY_BODY_BYTES = 'null'.length;

/** An `onRoute` hook. Buyers' queries may have more, because browsers, CDNs and campaign links add their own. */
export function refuseUnknownInput(route: RouteOptions): void {
  if (!API_PATH.test(route.url)) return;
  const { body, querystring } = (route.schema ?? {}) as { body?: Schema; querystring?: Schema };
  const checks: preValidationHookHandler[] = [];
  if (body) route.schema = { ...route.schema, body: closed(body) };
  else checks.push((request, _reply, done) => done(unwantedBody(request)));
  if (route.url.startsWith('/admin')) {
    const known = Object.keys(querystring?.properties ?? {});
    checks.push((request, _reply, done) => done(unknownParameter(request, known)));
  }
  if (checks.length > 0) route.preValidation = [...checks, ...[route.preValidation ?? []].flat()];
}

/** The same schema, in which no object at any depth takes fields that it does not list. */
function closed(schema: Schema): Schema {
  const { properties, additionalProperties = false, items, anyOf } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, closed(field)]);
  return {
    ...schema,
    ...(properties && { properties: Object.fromEntries(fields), additionalProperties }),
    ...(items && { items: closed(items) }),
    ...(anyOf && { anyOf: anyOf.map(closed) }),
  };
}

function unknownParameter({ query }: FastifyRequest, known: string[]): InvalidInput | undefined {
  const name = Object.keys(query as object).find((each) => !known.includes(each));
  if (name === undefined) return undefined;
  const takes = known.length > 0 ? known.join(', ') : 'none';
  return new InvalidInput(name.slice(0, MAX_NAME_LENGTH), `is not a known query parameter. This call takes ${takes}`);
}

function unwantedBody({ body, headers }: FastifyRequest): InvalidInput | undefined {
  if (body === null) return undefined;
  if (typeof body === 'object') {
    const [name] = Object.keys(body);
    if (name === undefined) return undefined;
    if (!Array.isArray(body)) {
      return new InvalidInput(name.slice(0, MAX_NAME_LENGTH), 'is not a known field. This call takes no body');
    }
  }
  const sent = body !== undefined || Number(headers['content-length']) > EMPTY_BODY_BYTES;
  return sent ? new InvalidInput('body', 'must be empty, because this call takes none') : undefined;
}

const STRING_OR_BRACE = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g;

/** Finds a field that one object of this valid JSON has twice. `JSON.parse` would keep only the second. */
export function repeatedField(json: string, parsed: unknown): InvalidInput | undefined {
  if (typeof parsed !== 'object' || parsed === null) return undefined;
  // Every field has a colon. So a purchase, which has no other colons, needs no search.
  if (!Array.isArray(parsed) && !hasMoreColons(json, Object.keys(parsed).length)) return undefined;
  const open: Set<string>[] = [];
  for (const [text, quoted = '', colon] of json.matchAll(STRING_OR_BRACE)) {
    if (text === '{') open.push(new Set());
    else if (text === '}') open.pop();
    else if (colon) {
      const name: string = quoted.includes('\\') ? JSON.parse(quoted) : quoted.slice(1, -1);
      if (open.at(-1)?.has(name)) return new InvalidInput(name.slice(0, MAX_NAME_LENGTH), 'is given twice');
      open.at(-1)?.add(name);
    }
  }
  return undefined;
}

function hasMoreColons(text: string, than: number): boolean {
  let at = -1;
  for (let seen = 0; seen <= than; seen++) {
    at = text.indexOf(':', at + 1);
    if (at < 0) return false;
  }
  return true;
}
