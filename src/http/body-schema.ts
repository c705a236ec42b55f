// The part of JSON Schema that the API uses, and the lists in a body that may be null.
import { isRecord } from '../api/changes.ts';

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string | undefined;
  format?: string;
  maximum?: number;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  discriminator?: { propertyName: string; mapping: Record<string, string> };
  $ref?: string;
  'x-extensible-enum'?: unknown[];
}

/** A map, such as `metadata`, counts as a list. */
export function isOptionalList({ properties = {}, required = [] }: Schema, field: string): boolean {
  const { type, properties: fields } = properties[field] ?? {};
  return !required.includes(field) && (type === 'array' || (type === 'object' && fields === undefined));
}

/** Generated clients can send null for a list that was not set. Removes those, and says whether there were any. */
export function dropNullLists(schema: Schema, value: unknown): boolean {
  let dropped = false;
  if (schema.items && Array.isArray(value)) {
    for (const each of value) dropped = dropNullLists(schema.items, each) || dropped;
  } else if (schema.properties && isRecord(value)) {
    for (const [field, inner] of Object.entries(schema.properties)) {
      const unset = value[field] === null && isOptionalList(schema, field);
      if (unset) delete value[field];
      dropped = unset || dropNullLists(inner, value[field]) || dropped;
    }
  }
  return dropped;
}
