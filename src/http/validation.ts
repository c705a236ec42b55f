import { isUtf8 } from 'node:buffer';
import type { Ajv, ErrorObject } from 'ajv';
import compileSerializer, { type AnySchema } from 'fast-json-stringify';
import type { FastifyInstance, FastifySchemaValidationError } from 'fastify';
import { InvalidInput } from '../api/common.ts';
import { createAjv, violationOf } from '../api/validation.ts';
import { dropNullLists, type Schema } from './body-schema.ts';
import { refuseUnknownInput, repeatedField } from './unknown-input.ts';

type Check = (value: unknown) => true | { error: ErrorObject[] };

/** Bodies are JSON and must have the right types. Only a query, which is all text, is converted. */
export function useValidation(http: FastifyInstance): void {
  http.addHook('onRoute', refuseUnknownInput);
  const bodies = createAjv({});
  const queries = createAjv({ coerceTypes: true });
  http.setValidatorCompiler<Schema>(({ schema, httpPart }) =>
    onFirstUse(() => (httpPart === 'body' ? bodyCheck(bodies, schema) : queryCheck(queries, schema))),
  );
  http.setSerializerCompiler<AnySchema>(({ schema }) => onFirstUse(() => compileSerializer(schema)));
  http.setSchemaErrorFormatter((errors: FastifySchemaValidationError[], part) => {
    const error = errors[0] as ErrorObject;
    const { field, fault } = violationOf(error);
    // A + in a query arrives as a space, so the caller's time looks just like the example in the message.
    const lostPlus =
      part === 'querystring' && error.params.format === 'date-time' && / \d\d:\d\d$/.test(`${error.data}`);
    return new InvalidInput(field || 'body', lostPlus ? `${fault}. In a URL, write + as %2B` : fault);
  });

  // Many clients name a content type on every POST, with a body or without.
  const parseJson = http.getDefaultJsonParser('error', 'error');
  http.removeAllContentTypeParsers();
  http.addContentTypeParser<Buffer>('application/json', { parseAs: 'buffer' }, (request, body, done) => {
    if (body.length === 0) return done(null, undefined);
    // Decoding alone would turn bad bytes into U+FFFD, and so make one id of two.
    if (!isUtf8(body)) return done(new InvalidInput('body', 'must be UTF-8'));
    const json = body.toString();
    return parseJson(request, json, (error, value) => done(error ?? repeatedField(json, value) ?? null, value));
  });
}

/** To compile the schemas of all routes at the start would stall the process for half a second. */
function onFirstUse<Result>(compile: () => (value: unknown) => Result): (value: unknown) => Result {
  let compiled: ((value: unknown) => Result) | undefined;
  return (value) => {
    compiled ??= compile();
    return compiled(value);
  };
}

function bodyCheck(ajv: Ajv, schema: Schema): Check {
  const check = ajv.compile(schema);
  // Nulls are looked for only after a failure, so a body without them pays nothing.
  return (body) => check(body) || (dropNullLists(schema, body) && check(body)) || { error: check.errors ?? [] };
}

function queryCheck(ajv: Ajv, schema: Schema): Check {
  // A query is checked twice, because Ajv lets `Infinity` past the range on the pass that converts it from text.
  const check = ajv.compile({ allOf: [schema, schema] });
  return (query) => check(query) || { error: check.errors ?? [] };
}
