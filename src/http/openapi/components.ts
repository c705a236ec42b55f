// Turns the schemas that check and write JSON into the ones that a client generator needs. The routes keep the originals.
import { isDeepStrictEqual } from 'node:util';
import { FORMATS } from '../../api/strings.ts';
import { isOptionalList, type Schema } from '../body-schema.ts';

/** A client sends an `input`, and reads an `answer`. */
export type Side = 'input' | 'answer';

const MAX_INT32 = 2 ** 31 - 1;

/** A generated client checks answers against these, so it would break when a later release raises a limit. */
const LIMITING = /^(pattern|(min|max)(imum|Length|Items|Properties)|uniqueItems|propertyNames)$/;

export function capitalised(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** The named schemas of one document. */
export class Components {
  readonly schemas: Record<string, Schema> = {};

  /**
   * Gives the schema with a `$ref` in place of each object. An object is named by its `title`. Without one, it is named
   * after its place: the `items` of a `Sale` are each a `SaleItem`. The name of an input ends in `Input`.
   */
  refer(original: Schema, side: Side, place: string): Schema {
    const schema = side === 'input' ? asInput(portable(original)) : asAnswer(portable(original));
    const { title: name = place, properties, items, additionalProperties: values, anyOf } = schema;
    if (items) schema.items = this.refer(items, side, place.replace(/(?<!s)s$/, ''));
    if (anyOf) return this.#add(name, this.#choice(anyOf, side, name));
    if (typeof values === 'object') schema.additionalProperties = this.refer(values, side, `${place}Value`);
    if (properties === undefined) return schema;

    const fields = Object.entries(properties).map(([field, value]) => {
      const referred = this.refer(value, side, name + capitalised(field));
      // Otherwise a Java client sends an empty list for each that was not set, and a PATCH would empty them all.
      const nullable = side === 'input' && isOptionalList(schema, field);
      return [field, nullable ? { ...referred, type: [value.type, 'null'] } : referred];
    });
    const { title: _, ...rest } = schema;
    return this.#add(side === 'input' ? `${name}Input` : name, { ...rest, properties: Object.fromEntries(fields) });
  }

  /** The members of a union are objects that differ in `type`. A client picks the class by that. */
  #choice(members: Schema[], side: Side, name: string): Schema {
    const mapping: Record<string, string> = {};
    const oneOf = members.map((member, index) => {
      const referred = this.refer(member, side, `${name}${index + 1}`);
      for (const value of member.properties?.type?.enum ?? []) mapping[String(value)] = referred.$ref ?? '';
      return referred;
    });
    return { oneOf, discriminator: { propertyName: 'type', mapping } };
  }

  #add(name: string, schema: Schema): Schema {
    if (!isDeepStrictEqual(this.schemas[name] ?? schema, schema)) {
      throw new Error(`Two different schemas are named ${name}. Give one of them another name.`);
    }
    this.schemas[name] = schema;
    return { $ref: `#/components/schemas/${name}` };
  }
}

/** A copy in the terms that typed languages have. */
function portable(original: Schema): Schema {
  const schema = { ...original };
  const types = [schema.type ?? []].flat().filter((type) => type !== 'null');
  // Without a format, Java reads 32 bits, which is too few for money.
  if (types.includes('integer')) schema.format = (schema.maximum ?? Infinity) > MAX_INT32 ? 'int64' : 'int32';
  if (types.length > 1) return noted({ description: schema.description }, `One of the types ${types.join(', ')}.`);
  const { enum: values, ...rest } = schema;
  return types.includes('boolean') && values ? noted(rest, `It is only ever ${values.join()}.`) : schema;
}

function asInput(schema: Schema): Schema {
  const format = FORMATS[schema.format ?? ''];
  return format ? noted(schema, `Must be ${format.expected}.`) : schema;
}

/** Leaves room for new fields, new values and higher limits. */
function asAnswer({ enum: values, ...schema }: Schema): Schema {
  const open: Schema = Object.fromEntries(Object.entries(schema).filter(([keyword]) => !LIMITING.test(keyword)));
  if (open.additionalProperties === false) delete open.additionalProperties;
  if (open.format !== 'date-time' && FORMATS[open.format ?? '']) delete open.format;
  if (values === undefined) return open;
  return noted({ ...open, 'x-extensible-enum': values }, `One of ${values.join(', ')}. More may be added.`);
}

function noted(schema: Schema, note: string): Schema {
  return { ...schema, description: schema.description ? `${schema.description} ${note}` : note };
}
