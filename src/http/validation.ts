import { isUtf8 } from 'node:buffer';
import { Ajv, type ErrorObject, type Options } from 'ajv';
import type { FastifyInstance, FastifySchemaValidationError } from 'fastify';
import { InvalidInput } from '../api/common.ts';
import { FORMATS } from '../api/formats.ts';

const TYPES: Readonly<Record<string, string>> = {
  integer: 'a whole number',
  number: 'a number',
  string: 'a string',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
};

function createAjv(options: Options): Ajv {
  const formats = Object.fromEntries(Object.entries(FORMATS).map(([name, format]) => [name, format.test]));
  return new Ajv({ ...options, formats, verbose: true, allowUnionTypes: true });
}

/** Bodies are JSON and must have the right types. Only a query, which is all text, is converted. */
export function useValidation(http: FastifyInstance): void {
  const bodies = createAjv({});
  const queries = createAjv({ coerceTypes: true });
  // A query is checked twice, because Ajv lets `Infinity` past the range on the pass that converts it from text.
  http.setValidatorCompiler(({ schema, httpPart }) =>
    httpPart === 'body' ? bodies.compile(schema) : queries.compile({ allOf: [schema, schema] }),
  );
  http.setSchemaErrorFormatter((errors: FastifySchemaValidationError[]) => explain(errors[0] as ErrorObject));

  // Many clients name a content type on every POST, with a body or without.
  const parseJson = http.getDefaultJsonParser('error', 'error');
  http.removeAllContentTypeParsers();
  http.addContentTypeParser<Buffer>('application/json', { parseAs: 'buffer' }, (request, body, done) => {
    if (body.length === 0) return done(null, undefined);
    // Decoding alone would turn bad bytes into U+FFFD, and so make one id of two.
    if (!isUtf8(body)) return done(new InvalidInput('body', 'must be UTF-8'));
    return parseJson(request, body.toString(), done);
  });
}

function explain({ keyword, params, instancePath, parentSchema, message }: ErrorObject): InvalidInput {
  const path = instancePath
    .replace(/\/(\d+)/g, '[$1]')
    .replaceAll('/', '.')
    .slice(1);
  const child = (name: string): string => (path ? `${path}.${name}` : name).slice(0, 200);
  const must = (expected: string | undefined): InvalidInput => new InvalidInput(path || 'body', `must be ${expected}`);
  const { minimum, maximum, description } = parentSchema ?? {};
  const range = minimum === undefined ? '' : ` from ${minimum} to ${maximum}`;
  switch (keyword) {
    case 'required':
      return new InvalidInput(child(params.missingProperty), 'is required');
    case 'additionalProperties':
      return new InvalidInput(child(params.additionalProperty), 'is not a known field');
    case 'type':
    case 'minimum':
    case 'maximum':
      return must(
        [parentSchema?.type]
          .flat()
          .map((type) => TYPES[type] ?? type)
          .join(' or ') + range,
      );
    case 'enum':
      return must(`one of ${params.allowedValues.join(', ')}`);
    case 'format':
      return must(FORMATS[params.format]?.expected);
    case 'pattern':
      return must(description);
    default:
      return new InvalidInput(path || 'body', message?.replace('NOT', 'not') ?? 'is not valid');
  }
}
