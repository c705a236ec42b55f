// Checks the form of JSON from strangers, in browsers too. The API's own checks need Node, and they compile code, which
// a page's security policy forbids.

export interface Field {
  test(value: unknown): boolean;
  /** Completes "<field> must be …". */
  expected: string;
  optional?: true;
}

export type Shape = Readonly<Record<string, Field>>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What is wrong with the value, if anything. With `exact`, a field that the shape lacks is wrong too. */
export function faultOf(value: unknown, shape: Shape, exact = false): string | undefined {
  if (!isRecord(value)) return 'it is not a JSON object';
  for (const name in shape) {
    const field = shape[name] as Field;
    if (value[name] === undefined) {
      if (!field.optional) return `${name} is required`;
    } else if (!field.test(value[name])) return `${name} must be ${field.expected}`;
  }
  const unknown = exact ? Object.keys(value).find((name) => !Object.hasOwn(shape, name)) : undefined;
  return unknown === undefined ? undefined : `${JSON.stringify(unknown.slice(0, 80))} is not a known field`;
}

export function text(pattern: RegExp, expected: string): Field {
  return { test: (value) => typeof value === 'string' && pattern.test(value), expected };
}

export function hex(digits: number): Field {
  return text(new RegExp(`^[0-9a-f]{${digits}}$`), `${digits} lower-case hex digits`);
}

export const HASH = hex(64);

export function whole(least: number, most: number): Field {
  return {
    test: (value) => typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most,
    expected: `a whole number from ${least} to ${most}`,
  };
}

export function listOf(each: Field, least: number, most: number): Field {
  return {
    test: (value) => Array.isArray(value) && value.length >= least && value.length <= most && value.every(each.test),
    expected: `a list of ${least} to ${most} entries, each ${each.expected}`,
  };
}

export function objectOf(shape: Shape): Field {
  return { test: (value) => faultOf(value, shape, true) === undefined, expected: `{${Object.keys(shape).join(', ')}}` };
}

export function optional(field: Field): Field {
  return { ...field, optional: true };
}

export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
