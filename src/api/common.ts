import Type, { type Static, type TInteger, type TObject, type TProperties, type TSchema, type TUnsafe } from 'typebox';
import { LIMIT_KINDS } from '../sale/commands.ts';
import { REQUEST_ID_PATTERN, SALE_ID_PATTERN } from '../sale/ids.ts';
import { LIMITS } from '../sale/limits.ts';

/** An object that refuses unknown fields, so that a misspelt one is an error rather than a silent default. */
export function Exact<P extends TProperties>(properties: P, title?: string): TObject<P> {
  return Type.Object(properties, { additionalProperties: false, ...(title && { title }) });
}

/** An object whose `title` names its class in generated clients. A released name must not change. */
export function Named<P extends TProperties>(
  title: string,
  properties: P,
  options?: { description: string },
): TObject<P> {
  return Type.Object(properties, { title, ...options });
}

export function OneOf<const V extends string>(values: readonly V[]): TUnsafe<V> {
  return Type.Unsafe<V>({ type: 'string', enum: values });
}

/** A list of types rather than a union, which the serializer would have to validate against. */
export function OrNull<T extends TSchema & { type: string }>(schema: T): TUnsafe<Static<T> | null> {
  return Type.Unsafe<Static<T> | null>({ ...schema, type: [schema.type, 'null'] });
}

export function Whole(minimum: number, maximum: number, description?: string): TInteger {
  return Type.Integer({ minimum, maximum, ...(description && { description }) });
}

export const SaleId = Type.String({
  pattern: SALE_ID_PATTERN,
  description: '1 to 64 of a-z, 0-9, _ and -, starting with a letter or digit',
});
export const RequestId = Type.String({ pattern: REQUEST_ID_PATTERN, description: '32 lower-case hex digits' });
export const OpaqueId = Type.String({ format: 'opaque-id' });
export const Time = Type.String({ format: 'date-time' });
export const Quantity = Whole(1, LIMITS.quantity);

export const Metadata = Type.Unsafe<Record<string, string>>({
  type: 'object',
  propertyNames: OpaqueId,
  additionalProperties: Type.String({ format: 'prose', maxLength: LIMITS.metadataValueLength }),
  maxProperties: LIMITS.metadataPairs,
  description: "The shop's own text pairs, which buyers never see.",
});

/** An id in a path is not checked for form: one that cannot exist is not found, like any other. */
export const IdParams = Type.Object({ id: Type.String() });

export const DEFAULT_PAGE = 100;
export const PageQuery = {
  limit: Type.Optional(Whole(1, LIMITS.page)),
  cursor: Type.Optional(Type.String({ pattern: '^[\\w.-]{1,100}$', description: 'the `next` of the page before' })),
};
export const Next = OrNull(Type.String({ description: 'The cursor of the next page, or null after the last.' }));

export const Problem = Named(
  'Problem',
  {
    type: Type.String(),
    title: Type.String(),
    status: Type.Integer(),
    code: Type.String({ description: 'Each call lists its codes. More may be added.' }),
    detail: Type.String(),
    field: Type.Optional(Type.String()),
    sku: Type.Optional(Type.String({ description: 'The line at fault, in a purchase with `lines`.' })),
    allowance: Type.Optional(Type.Integer()),
    limit: Type.Optional(OneOf(LIMIT_KINDS)),
    available: Type.Optional(Type.Integer()),
    next: Type.Optional(Type.String({ description: 'With `archived`: the cursor from which events are still kept.' })),
    shed: Type.Optional(Type.Boolean({ description: 'With `busy`: this call is known to have done nothing.' })),
  },
  { description: 'An RFC 9457 problem. Programs should go by `code`.' },
);
export type Problem = Static<typeof Problem>;

/** Input that has the right shape and is wrong all the same. */
export class InvalidInput extends Error {
  override name = 'InvalidInput';
  readonly field: string | undefined;

  /** `fault` completes a sentence that starts with the field. */
  constructor(field: string | undefined, fault: string) {
    super(`${field ?? 'The request'} ${fault}.`);
    this.field = field;
  }
}

/** Reads the `cursor` of a query, which is absent for the first page. */
export function readCursor<T>(cursor: string | undefined, parse: (text: string) => T | undefined): T | undefined {
  if (cursor === undefined) return undefined;
  const position = parse(cursor);
  if (position === undefined) throw new InvalidInput('cursor', 'must be the `next` of the page before');
  return position;
}
