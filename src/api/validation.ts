// Checks against the API's schemas, and the words for what is wrong. The server and the CLI both use them.
import { Ajv, type ErrorObject, type Options } from 'ajv';
import { FORMATS } from './strings.ts';

const TYPES: Readonly<Record<string, string>> = {
  integer: 'a whole number',
  number: 'a number',
  string: 'a string',
  boolean: 'true or false',
  array: 'a list',
  object: 'a JSON object',
};

export function createAjv(options: Options): Ajv {
  const formats = Object.fromEntries(Object.entries(FORMATS).map(([name, format]) => [name, format.test]));
  return new Ajv({ ...options, formats, verbose: true, allowUnionTypes: true });
}

export interface Violation {
  /** Such as `items[2].stock`. Empty for the value as a whole. */
  field: string;
  /** Completes a sentence that starts with the field. */
  fault: string;
}

export function violationOf(error: ErrorObject): Violation {
  const path = error.instancePath
    .replace(/\/(\d+)/g, '[$1]')
    .replaceAll('/', '.')
    .slice(1);
  const child = (name: string): string => (path ? `${path}.${name}` : name).slice(0, 200);
  if (error.propertyName !== undefined) return { field: path, fault: `has a name that ${requirement(error)}` };
  switch (error.keyword) {
    case 'required':
      return { field: child(error.params.missingProperty), fault: 'is required' };
    case 'additionalProperties':
      return { field: child(error.params.additionalProperty), fault: 'is not a known field' };
    default:
      return { field: path, fault: requirement(error) };
  }
}

function requirement({ keyword, params, parentSchema, message }: ErrorObject): string {
  const { type, minimum, maximum, description } = parentSchema ?? {};
  if ((keyword === 'minLength' || keyword === 'minItems') && params.limit === 1) return 'must not be empty';
  switch (keyword) {
    case 'type':
    case 'minimum':
    case 'maximum': {
      const types = [type].flat().map((name) => TYPES[name] ?? name);
      return `must be ${types.join(' or ')}${minimum === undefined ? '' : ` from ${minimum} to ${maximum}`}`;
    }
    case 'enum':
      return `must be one of ${params.allowedValues.join(', ')}`;
    case 'format':
      return `must be ${FORMATS[params.format]?.expected}`;
    case 'pattern':
      return `must be ${description}`;
    default:
      return message?.replace('NOT', 'not') ?? 'is not valid';
  }
}
