import { isRecord } from '../../api/changes.ts';
import { SALE_DEFAULTS, SaleInput } from '../../api/sales.ts';
import { formatTime, parseTime } from '../../api/strings.ts';

/** The part of JSON Schema that sale files and differences go by, so that a field added to the API needs no change here. */
export interface Shape {
  type?: string | string[];
  format?: string;
  default?: unknown;
  properties?: Record<string, Shape>;
  /** A shape here makes this a set of pairs, with any names. */
  additionalProperties?: Shape | boolean;
  required?: readonly string[];
  items?: Shape;
  maxItems?: number;
}

export const SALE_SHAPE = SaleInput as Shape;

/** Only what an operator writes, with defaults filled in and times in UTC: equal sales give equal definitions. */
export function definitionOf(sale: object): SaleInput {
  const definition = canonical(SALE_SHAPE, { ...SALE_DEFAULTS, ...sale }) as SaleInput;
  for (const item of definition.items) if (!item.codeOnly) delete item.codeOnly;
  return definition;
}

function canonical({ format, items, properties }: Shape, value: unknown): unknown {
  if (format === 'date-time' && typeof value === 'string') return formatTime(parseTime(value));
  // An empty list means the same as none.
  if (items && Array.isArray(value)) return value.length > 0 ? value.map((each) => canonical(items, each)) : undefined;
  if (!properties || !isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(properties)
      .map(([name, shape]) => [name, canonical(shape, value[name] ?? shape.default)])
      .filter(([, field]) => field !== undefined),
  );
}
