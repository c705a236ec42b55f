import { expect, it } from 'vitest';
import { repeatedField } from '../../src/http/unknown-input.ts';

it.each([
  ['{"sku":"a","token":"b"}', undefined],
  ['{"sku":"a:b","token":":"}', undefined],
  ['{"lines":[{"sku":"a"},{"sku":"b"}]}', undefined],
  ['null', undefined],
  ['"::"', undefined],
  ['{"sku":"a","sku":"b"}', 'sku'],
  ['{"sku":"a","\\u0073ku" : "b"}', 'sku'],
  ['{"lines":[{"sku":"a","sku":"b"}]}', 'sku'],
  ['[{"sku":"a","sku":"b"},0]', 'sku'],
])('finds the repeated field of %s: %s', (json, field) => {
  expect(repeatedField(json, JSON.parse(json))?.field).toBe(field);
});
