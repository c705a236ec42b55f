import { stringify } from 'yaml';
import type { AdminSale } from '../../api/sales.ts';
import { definitionOf } from '../../features/sales/shape.ts';
import { type Output, report } from '../terminal.ts';

export function printDefinition(sale: AdminSale, output: Output): void {
  const definition = { id: sale.id, ...definitionOf(sale) };
  report(output, definition, toYaml(definition).trimEnd().split('\n'));
}

export function toYaml(definition: object): string {
  // Every string is quoted and on one line, where the escapes that printing adds keep their meaning.
  return stringify(definition, {
    defaultStringType: 'QUOTE_DOUBLE',
    defaultKeyType: 'PLAIN',
    doubleQuotedAsJSON: true,
  });
}
