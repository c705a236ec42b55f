// Turns a YAML tree into the value that a schema describes, and remembers where each field stood.
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Pair,
  type Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import { childPath } from '../../api/changes.ts';
import type { Shape } from '../../features/sales/shape.ts';
import { lostFromText, readScalar, typedText } from './scalars.ts';

const MAX_MERGE_DEPTH = 8;
const MAX_QUOTED_LENGTH = 80;

export interface Fault {
  offset: number;
  message: string;
}

interface Place {
  offset: number;
  typed?: string;
}

export class Reader {
  readonly faults: Fault[] = [];
  readonly #places = new Map<string, Place>();
  readonly #targets = new Map<unknown, unknown>();
  readonly #fields = new Map<YAMLMap, Map<string, Pair>>();
  readonly #aliased = new Set<unknown>();
  readonly #text: string;

  constructor(document: Document, text: string) {
    this.#text = text;
    // In one pass: the library searches the whole document again for each alias.
    const anchors = new Map<string, unknown>();
    visit(document, {
      Node: (_, node) => {
        if (!isAlias(node)) return void (node.anchor && anchors.set(node.anchor, node));
        if (!anchors.has(node.source)) this.#refuse(node, `*${node.source} names no anchor. If it is text, quote it.`);
        this.#targets.set(node, anchors.get(node.source));
        this.#aliased.add(anchors.get(node.source));
      },
    });
  }

  /** Where the field stands or, if it was left out, whatever should have held it. */
  offsetOf(path: string): number | undefined {
    const parent = path.replace(/(\.[^.]*|\[\d+\])$/, '');
    return this.#places.get(path)?.offset ?? (parent === path ? undefined : this.offsetOf(parent));
  }

  /** `fault` starts with "but" or the like, and follows the value as it was typed. */
  refuseField(path: string, fault: string): void {
    const typed = this.#places.get(path)?.typed;
    const subject = typed === undefined ? 'is given' : `is ${quoted(typed)}`;
    this.faults.push({ offset: this.offsetOf(path) ?? 0, message: `${path || 'The sale'} ${subject}, ${fault}.` });
  }

  read(given: unknown, shape: Shape, path: string): unknown {
    const node = this.#resolve(given);
    this.#places.set(path, { offset: startOf(given), typed: isScalar(node) ? typedText(node) : undefined });
    if (shape.type === 'object') {
      if (isMap(node)) return this.#readMap(node, shape, path);
      return this.refuseField(path, 'but must be a set of fields, each written as "name: value"');
    }
    const { items, maxItems = Number.POSITIVE_INFINITY } = shape;
    if (items) {
      if (!isSeq(node)) return this.refuseField(path, 'but must be a list. In YAML, start each entry with "- "');
      if (node.items.length > maxItems) return this.refuseField(path, `but may have at most ${maxItems} entries`);
      return node.items.map((each, index) => this.read(each, items, `${path}[${index}]`));
    }
    if (!isScalar(node)) return this.refuseField(path, 'but must be one value. If it is text, quote it');
    const lost = this.#lostFrom(node, shape);
    if (lost) return this.refuseField(path, lost);
    const reading = readScalar(node, shape, path);
    return 'value' in reading ? reading.value : this.refuseField(path, reading.fault);
  }

  #readMap(map: YAMLMap, { properties = {}, additionalProperties, required = [] }: Shape, path: string): object {
    const ofAnyName = typeof additionalProperties === 'object' ? additionalProperties : undefined;
    const known = Object.keys(properties);
    const values = new Map<string, unknown>();
    for (const [name, pair] of this.#fieldsOf(map, 0)) {
      const field = childPath(path, name);
      const node = this.#resolve(pair.value);
      if (ofAnyName) {
        // Here `null` and an empty value are text like any other, so that no pair is dropped.
        values.set(name, node ? this.read(pair.value, ofAnyName, field) : '');
      } else if (!known.includes(name)) {
        this.#refuse(pair.key, `${quoted(field)} is not a known field. ${adviceOn(name, known)}`);
      } else if (node && !(isScalar(node) && node.value === null && !this.#lostFrom(node, properties[name] ?? {}))) {
        values.set(name, this.read(pair.value, properties[name] ?? {}, field));
      } else {
        // A later check may find that the blank field was needed.
        this.#places.set(field, { offset: startOf(pair.key) });
      }
    }
    for (const name of required.filter((each) => !values.has(each))) {
      this.#refuse(
        this.#fieldsOf(map, 0).get(name)?.key ?? map,
        `${childPath(path, name)} is required. Give it a value.`,
      );
    }
    return Object.fromEntries(values);
  }

  /** The map's own fields, and those that `<<` merges in. */
  #fieldsOf(map: YAMLMap, depth: number): Map<string, Pair> {
    const cached = this.#fields.get(map);
    if (cached) return cached;
    const fields = new Map<string, Pair>();
    this.#fields.set(map, fields);
    for (const pair of map.items) {
      const name = isScalar(pair.key) ? typedText(pair.key) : String(pair.key);
      if (fields.has(name)) this.#refuse(pair.key, `${quoted(name)} is given twice. Keep one, or start a new item.`);
      else fields.set(name, pair);
    }
    const merge = fields.get('<<');
    if (merge === undefined) return fields;
    fields.delete('<<');
    const merged = this.#resolve(merge.value);
    for (const source of (isSeq(merged) ? merged.items : [merged]).map((each) => this.#resolve(each))) {
      if (!isMap(source) || depth >= MAX_MERGE_DEPTH) {
        this.#refuse(merge.key, `<< must name a set of fields, at most ${MAX_MERGE_DEPTH} merges deep.`);
        continue;
      }
      for (const [name, pair] of this.#fieldsOf(source, depth + 1)) if (!fields.has(name)) fields.set(name, pair);
    }
    return fields;
  }

  #lostFrom(node: Scalar, shape: Shape): string | undefined {
    const restOfLine = /[ \t]*#.*/y;
    restOfLine.lastIndex = node.range?.[1] ?? 0;
    return lostFromText(node, shape, restOfLine.exec(this.#text)?.[0] ?? '', this.#aliased.has(node));
  }

  #resolve(node: unknown): unknown {
    return isAlias(node) ? this.#targets.get(node) : node;
  }

  #refuse(node: unknown, message: string): void {
    this.faults.push({ offset: startOf(node), message });
  }
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

function adviceOn(name: string, known: string[]): string {
  const letters = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, '');
  const meant = known.find((each) => letters(each) === letters(name));
  if (meant) return `Write ${meant}, with only plain spaces before it.`;
  if (/^\d+$/.test(name)) return 'If it is the rest of a number, write the number without commas.';
  if (name === 'revision') return 'To start from a live sale, use `spillway sale show ID --definition`.';
  return `The fields here are ${known.join(', ')}.`;
}
