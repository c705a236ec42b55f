import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/program.ts';

test('the built client imports only its own files, and uses no global of Node', () => {
  const folder = join(ROOT, 'dist/client');
  const files = readdirSync(folder).filter((name) => name.endsWith('.js'));
  const code = files
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join('\n')
    .replace(/\/\*.*?\*\/|^\s*\/\/[^\n]*/gms, '');
  const imported = [...code.matchAll(/\b(?:from|import)\s*\(?\s*['"]([^'"]+)/g)].map((match) => match[1]);
  expect(new Set([...imported, './index.js'])).toEqual(new Set(files.map((name) => `./${name}`)));
  expect(code).not.toMatch(/\b(process\.|Buffer\b|require\(|setImmediate\b)/);
});
