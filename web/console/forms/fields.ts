// A form is a stored object and the texts typed over it. What nobody typed over goes back exactly as it came, so a
// form loses neither the fields that it does not show nor the precision that it cannot.

import { toWall } from '../../../src/api/wall-clock.ts';
import { SpillwayError } from '../../../src/client/error.ts';
import { toMajor, toMinor } from '../money.ts';
import { fieldFault } from '../problems.ts';
import { fromWall, OWN_ZONE } from '../time.ts';
import { say } from '../words/forms.ts';
import { readIds, readPairs, readWords, trimPasted, writeIds, writePairs } from './lists.ts';

export interface Field {
  /** Such as `presale.startsAt`. */
  path: string;
  label: string;
  kind?:
    | 'prose'
    | 'capitals'
    | 'whole'
    | 'seconds'
    | 'money'
    | 'time'
    | 'day'
    | 'flag'
    | 'lines'
    | 'ids'
    | 'names'
    | 'pairs'
    | 'values';
  choices?: Readonly<Record<string, string>>;
  hint?: string;
  optional?: boolean;
}

/** By path. A flag's text is `on` or empty. */
export type Texts = Readonly<Record<string, string>>;
/** By path, each a sentence. */
export type Faults = Readonly<Record<string, string>>;

export interface Draft {
  stored: object;
  typed: Texts;
}

export interface Units {
  zone: string;
  currency: string;
  /** The currency of the stored amounts. When another is typed, the amounts keep their figures. */
  storedCurrency: string;
}

export const PLAIN: Units = { zone: OWN_ZONE, currency: '', storedCurrency: '' };

type Tree = Record<string, unknown>;

export class FormError extends Error {
  readonly faults: Faults;

  constructor(faults: Faults, message = say.correct) {
    super(message);
    this.faults = faults;
  }
}

export function get(tree: unknown, path: string): unknown {
  return path.split('.').reduce((node, name) => (node as Tree | undefined)?.[name], tree);
}

/** A group with nothing left in it goes too. */
function set(tree: Tree, [name = '', ...rest]: string[], value: unknown): Tree {
  const child = rest.length === 0 ? value : set((tree[name] ?? {}) as Tree, rest, value);
  const { [name]: _old, ...others } = tree;
  const empty = child === undefined || (rest.length > 0 && Object.keys(child as Tree).length === 0);
  return empty ? others : { ...tree, [name]: child };
}

/** A claim's value has a type: 3 is not "3". Text that reads as anything else is quoted. */
const LITERAL = /^(true|false|-?\d+(\.\d+)?(e[+-]?\d+)?|".*")$/;

export function textOf({ path, kind }: Field, { stored, typed }: Draft, units: Units): string {
  if (typed[path] !== undefined) return typed[path];
  const value = get(stored, path);
  if (value === undefined) return '';
  switch (kind) {
    case 'money':
      return toMajor(value as number, units.storedCurrency);
    case 'time':
      return toWall(value as string, units.zone);
    case 'flag':
      return value ? 'on' : '';
    case 'pairs':
      return writePairs(value as Texts);
    case 'names':
      return writeIds(value as string[]);
    case 'lines':
      return (value as string[]).join('\n');
    case 'values':
      return (value as unknown[])
        .map((each) =>
          (typeof each === 'string' && /^$|^\s|\s$|\n/.test(each)) || LITERAL.test(`${each}`)
            ? JSON.stringify(each)
            : each,
        )
        .join('\n');
    default:
      return String(value);
  }
}

/** A Chinese keyboard types full-width digits and letters. */
export const capitals = (text: string): string => trimPasted(text).normalize('NFKC').toUpperCase();

function parse({ kind, optional }: Field, typed: string, units: Units): unknown {
  if (kind === 'flag') return typed !== '' || (optional ? undefined : false);
  if (kind === 'lines') return readWords(typed);
  if (kind === 'ids') return readIds(typed);
  const text = trimPasted(typed);
  if (text === '') {
    if (optional) return undefined;
    throw new RangeError(say.required);
  }
  switch (kind) {
    case 'prose':
      return typed;
    case 'names':
      return readIds(text);
    case 'pairs':
      return readPairs(text);
    case 'capitals':
      return capitals(text);
    case 'whole':
    case 'seconds':
      if (!/^\d{1,15}$/.test(capitals(text))) throw new RangeError(say.whole);
      return Number(capitals(text));
    case 'money':
      return toMinor(capitals(text), units.currency);
    case 'time':
      return fromWall(text, units.zone);
    case 'values':
      return text
        .split('\n')
        .map(trimPasted)
        .filter(Boolean)
        .map((line) => (LITERAL.test(line) ? JSON.parse(line) : line));
    default:
      return text;
  }
}

/** The stored object with what was typed put in, and what could not be read. */
export function readDraft(fields: readonly Field[], draft: Draft, units: Units): { value: Tree; faults: Faults } {
  let value = draft.stored as Tree;
  const faults: Record<string, string> = {};
  for (const field of fields) {
    const { path, kind } = field;
    if (draft.typed[path] === undefined && kind !== 'money' && get(value, path) !== undefined) continue;
    try {
      value = set(value, path.split('.'), parse(field, textOf(field, draft, units), units));
    } catch (error) {
      faults[path] = (error as Error).message;
    }
  }
  return { value, faults };
}

/** Like `readDraft`, and throws if anything could not be read. */
export function valueOfDraft<T>(fields: readonly Field[], draft: Draft, units = PLAIN): T {
  const { value, faults } = readDraft(fields, draft, units);
  if (Object.keys(faults).length > 0) throw new FormError(faults);
  return value as T;
}

/** The fields that were typed over here and have been changed by somebody else since. */
export function clashes(fields: readonly Field[], draft: Draft, latest: object, units: Units): Faults {
  const faults: Record<string, string> = {};
  for (const field of fields) {
    const [was, now] = [draft.stored, latest].map((stored) => textOf(field, { stored, typed: {} }, units));
    if (draft.typed[field.path] === undefined || was === now) continue;
    const theirs = field.kind === 'flag' ? (now ? say.on : say.off) : (now ?? '').slice(0, 300).replaceAll('\n', ', ');
    faults[field.path] = say.clash(theirs);
  }
  return faults;
}

/** What an error says about fields. */
export function faultsOf(error: unknown): Faults {
  if (error instanceof FormError) return error.faults;
  if (!(error instanceof SpillwayError) || error.problem.field === undefined) return {};
  const { field } = error.problem;
  const fault = fieldFault(error.problem);
  const [, list, index] = /^(.*)\[(\d+)\]$/.exec(field) ?? [];
  return list === undefined ? { [field]: fault } : { [list]: say.entry(Number(index) + 1, fault) };
}
