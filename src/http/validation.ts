import { isUtf8 } from 'node:buffer';
import type { ErrorObject } from 'ajv';
import type { FastifyInstance, FastifySchemaValidationError } from 'fastify';
import { InvalidInput } from '../api/common.ts';
import { createAjv, violationOf } from '../api/validation.ts';
import { dropNullLists, type Schema } from './body-schema.ts';
import { refuseUnknownInput, repeatedField } from './unknown-input.ts';

/** Bodies are JSON and must have the right types. Only a query, which is all text, is converted. */
export function useValidation(http: FastifyInstance): void {
  http.addHook('onRoute', refuseUnknownInput);
  const bodies = createAjv({});
  const queries = createAjv({ coerceTypes: true });
  http.setValidatorCompiler<Schema>(({ schema, httpPart }) => {
    // A query is checked twice, because Ajv lets `Infinity` past the range on the pass that converts it from text.
    if (httpPart !== 'body') return queries.compile({ allOf: [schema, schema] });
    const check = bodies.compile(schema);
    // Nulls are looked for only after a failure, so a body without them pays nothing.
    return (body) => check(body) || (dropNullLists(schema, body) && check(body)) || { error: check.errors ?? [] };
  });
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
    return parseJson(request, json, (error, value) => done(error ?? repeatedField(json) ?? null, value));
  });
}
